import { sleep } from "../core/async.js";
import { VictorError } from "../core/errors.js";
import type { Shell } from "../core/ports/shell.js";
import { assert, assertEqual, assertRejects, suiteOf } from "./conformance.js";

/**
 * The tests that a `Shell` of your own must pass. Give each case a shell that speaks POSIX sh, in an empty
 * workspace.
 */
export const shellConformance = /* @__PURE__ */ suiteOf<Shell>({
  async "reports a failure as a result, with each stream"(shell) {
    const result = await shell.run("echo out; echo érr >&2; exit 3");
    assertEqual(result, { exitCode: 3, stdout: "out\n", stderr: "érr\n", timedOut: false });
  },

  async "passes a program's arguments uninterpreted"(shell) {
    const words = ["a b", "$HOME", "*", "; echo no", "'"];
    assertEqual((await shell.run(["printf", "%s\\n", ...words])).stdout, `${words.join("\n")}\n`);
  },

  async "exits with 127 if there is no such program"(shell) {
    assertEqual((await shell.run("victor-no-such-program")).exitCode, 127);
    assertEqual((await shell.run(["victor-no-such-program"])).exitCode, 127);
  },

  async "gives the input and then its end"(shell) {
    assertEqual((await shell.run("cat", { stdin: "in" })).stdout, "in");
    assertEqual((await shell.run("cat")).stdout, "");
    assertEqual((await shell.run("true", { stdin: "unread".repeat(100_000) })).exitCode, 0);
  },

  async "sets variables for one command"(shell) {
    assertEqual((await shell.run('echo "$COLOUR"', { env: { COLOUR: "red" } })).stdout, "red\n");
    assertEqual((await shell.run('echo "$COLOUR"')).stdout, "\n");
  },

  async "starts in a folder of the workspace"(shell) {
    await shell.run("mkdir a && echo here > a/file");
    assertEqual((await shell.run("cat file", { cwd: "a" })).stdout, "here\n");
    await assertRejects(shell.run("true", { cwd: ".." }), "outside_workspace");
    await assertRejects(shell.run("true", { cwd: "missing" }), "not_a_directory");
  },

  async "streams all output, and keeps its start and end"(shell) {
    const stdin = `start${"é".repeat(200_000)}end`;
    let streamed = "";
    const { stdout } = await shell.run("cat", {
      stdin,
      maxOutputChars: 100,
      onOutput: (text) => (streamed += text),
    });
    assert(streamed === stdin, "onOutput to get everything");
    assert(stdout.length < 200 && /^start.*end$/s.test(stdout), "a short result with both ends");
  },

  async "keeps to its limits if it is confined"(shell) {
    if (!shell.confined) return;
    await shell.run("mkdir a && echo hidden > a/key && echo old > fixed");
    const isHidden = (path: string) => path === "a/key";
    const limits = [{ isHidden, isReadOnly: (path: string) => path === "fixed" }];
    let shown = "";
    for (const command of [
      "cat a/key",
      "echo new > a/key",
      "mv a b",
      "cat b/key",
      "echo new > fixed",
      "rm fixed",
    ])
      shown += (await shell.run(command, { limits })).stdout;
    assertEqual([shown, (await shell.run("cat a/key fixed")).stdout], ["", "hidden\nold\n"]);
  },

  async "allows a time limit that is longer than a timer holds"(shell) {
    assertEqual((await shell.run("sleep 0.1; echo on", { timeoutMs: 2 ** 32 })).stdout, "on\n");
  },

  async "ends a command at its time limit"(shell) {
    const { timedOut, exitCode } = await shell.run("sleep 30", { timeoutMs: 50 });
    assert(timedOut && exitCode !== 0, "a timeout with a failing exit code");
  },

  async "ends a command and its children on abort"(shell) {
    const controller = new AbortController();
    const leave = () => controller.abort(new VictorError("left", ""));
    const options = { signal: controller.signal, onOutput: leave };
    setTimeout(leave, 1000); // for a shell that gives its output only at the end
    const command = "(echo started; while :; do echo beat >> beats; sleep 0.05; done) & wait";
    await assertRejects(shell.run(command, options), "left");
    await assertRejects(shell.run("echo beat > beats", options), "left");
    await shell.run("rm -f beats");
    await sleep(300);
    assertEqual((await shell.run("ls")).stdout, "");
  },
});
