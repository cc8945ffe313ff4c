import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { calls, HANGS, MAIN, project } from "../cli.fixture.js";

/** Runs `victor tui` in a terminal, and again once it ends. */
function inTmux(root, flags) {
  const home = join(root, "../home");
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", join(root, "../socket"), "-f", "/dev/null", "-u", ...args], {
      encoding: "utf8",
    });
  const screen = () => tmux("capture-pane", "-p", "-S", "-100");
  const sees = (text) => expect.poll(screen, { timeout: 40_000 }).toMatch(text);
  const type = (...keys) => tmux("send-keys", ...keys);
  const command = [process.execPath, MAIN, "tui", ...flags, "--thread", "t"].join(" ");
  tmux(
    "new-session",
    "-d",
    "-x",
    "70",
    "-y",
    "30",
    "-c",
    root,
    "-e",
    `VICTOR_HOME=${home}`,
    `${command}; ${command}`,
  );
  onTestFinished(() => void tmux("kill-server"));
  return { sees, type };
}

test("in tmux: Markdown, an approval, undo, a stop, a rebound key and a restored thread", async () => {
  const answer = "# Tides\n\n- **High** at `noon`\n\n\x1b]0;title\x07 and \x1b[2J";
  const { root, model, read, requests } = await project(
    [calls("write_file", { path: "a", content: "new\n" }), answer, HANGS],
    { a: "old\n" },
  );
  const home = join(root, "../home");
  mkdirSync(home);
  writeFileSync(join(home, "config.yaml"), "keys:\n  stop: Ctrl-G\n");
  const { sees, type } = inTmux(root, model);

  await sees("ready · ask · 0 in");
  type("Change", "C-j", "it", "Enter");
  await sees(/│ -old\n {2}│ \+new\n\nAllow write_file\?/);
  type("y", "Enter");
  await sees(
    /Tides\n\n• High at noon\n\n\\u001b\]0;title\\u0007 and \\u001b\[2J\n\n›\nready · ask · 200 in, 14 out/,
  );
  expect([read("a"), requests[0].messages.at(-1).content]).toEqual(["new\n", "Change\nit"]);

  type("/undo", "Enter");
  await sees(/Restored a.\n\n›\nready/);
  expect(read("a")).toBe("old\n");
  type("Wait", "Enter");
  await sees(/Let me\n\n›\nact… ctrl\+g stops/);
  type("C-g");
  await sees(/Stopped: aborted.*ready/s);
  type("BTab", "/help", "Enter");
  await sees(/\/approvals \[name\].*ready · allow all/s);
  type("C-d");
  await sees(/Keys: .*Thread t\..*High at noon.*did not finish/s);
});

test("without a terminal it is the plain chat", async () => {
  const { victor, model } = await project(["Hi"]);
  expect(await victor(["tui", ...model], "Hello\n")).toMatchObject({ code: 0, stdout: "Hi\n" });
});

test.each([
  ["a key", ["BTab"]],
  ["a command", ["/approvals read", "Enter"]],
])("read only, chosen in mid-turn by %s, holds for the next call", async (_, keys) => {
  let finish;
  const rest = new Promise((resolve) => {
    finish = resolve;
  });
  const { root, model, read } = await project([
    { ...calls("write_file", { path: "a", content: "x" }, "Let me"), rest },
    "Refused.",
  ]);
  const { sees, type } = inTmux(root, [...model, "--yes"]);
  await sees("ready · allow all");
  type("Write", "Enter");
  await sees("Let me");
  type(...keys);
  await sees("· read only");
  finish(".");
  await sees("Refused.");
  expect(read("a")).toBeUndefined();
});
