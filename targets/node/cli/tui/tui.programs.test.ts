import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { calls, HANGS, MAIN, project } from "../cli.fixture.js";

/** Runs `victor tui` in a terminal, and again once it ends. */
function inTmux(root, flags, thread = ["--thread", "t"]) {
  const home = join(root, "../home");
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", join(root, "../socket"), "-f", "/dev/null", "-u", ...args], {
      encoding: "utf8",
    });
  const screen = () => tmux("capture-pane", "-p", "-S", "-100");
  const sees = (text) => expect.poll(screen, { timeout: 40_000 }).toMatch(text);
  const type = (...keys) => tmux("send-keys", ...keys);
  const command = [process.execPath, MAIN, "tui", ...flags, ...thread].join(" ");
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
  await sees(/│ -old\n {2}│ \+new\n.*\n\nAllow write_file\?/);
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

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const sent = (request) => JSON.stringify(request.messages.at(-1));

test("always allow holds for a command's start and for a tool, after a restart too, until it is removed", async () => {
  const shell = (command) => calls("shell", { command });
  const write = (content) => calls("write_file", { path: "a", content });
  const { root, model, read, victor } = await project([
    ...[shell("echo one 1"), shell("echo one 2 && echo one 3"), write("1"), "First done."],
    ...[write("2"), shell("echo one > b"), "Second done."],
    write("3"),
  ]);
  const { sees, type } = inTmux(root, model);
  await sees("ready");
  type("Go", "Enter");
  await sees("a always allows commands that begin with: echo one");
  type("a", "Enter");
  await sees("a always allows the tool write_file");
  type("a", "Enter");
  await sees(/shell: one 2 one 3.*First done.\n\n›\nready/s);
  type("C-d");
  await sees(/Thread t\..*Thread t\..*ready/s);
  type("Again", "Enter");
  await sees(/│ echo one > b\n\nAllow shell\? \[y\/N,/);
  type("n", "Enter");
  await sees(/Second done.\n\n›\nready/);
  expect([read("a"), read("b")]).toEqual(["2", undefined]);

  type("/allowed remove 2", "Enter");
  await sees("No longer allowed: the tool write_file");
  expect((await victor(["allowed"])).stdout).toBe("1. commands that begin with: echo one\n");
  expect((await victor(["run", "Once more", ...model])).code).toBe(3);
});

test("@ completes and attaches files and pictures, and ! sends a command's output along", async () => {
  const { root, model, requests } = await project(["Seen."], {
    "notes/my list.txt": "plums",
    "notes/more.txt": "",
    ".env": "KEY=hidden",
    "shot.png": PNG,
  });
  const { sees, type } = inTmux(root, model);
  await sees("ready");
  type("!echo $((6*7))", "Enter");
  await sees(/\n42\n\n›\nready/);
  type("!!echo $((5*111))", "Enter");
  await sees(/\n555\n\n›\nready/);
  type("See @.env", "Enter");
  await sees(/may hold credentials.*› See @.env\nready/s);
  type("C-u", "See @no", "Tab");
  await sees("› See @notes/\n");
  type("Tab");
  await sees(/@notes\/more.txt\n@notes\/my\\ list.txt\n\n› See @notes\/m\n/);
  type("y", "Tab");
  await sees("› See @notes/my\\ list.txt");
  type("and @shot.png", "Enter");
  await sees("Seen.");
  expect(requests).toHaveLength(1);
  for (const part of ["plums", "printed:]\\n42", PNG.toString("base64")])
    expect(sent(requests[0])).toContain(part);
  expect(sent(requests[0])).not.toMatch(/555|hidden/);
});

test("what is typed during a turn steers it, across an approval too", async () => {
  let finish;
  const rest = new Promise((resolve) => {
    finish = resolve;
  });
  const { root, model, requests } = await project([
    { ...calls("write_file", { path: "a", content: "x" }, "Let me"), rest },
    "In French.",
    HANGS,
    "Hi.",
  ]);
  const { sees, type } = inTmux(root, model);
  await sees("ready");
  type("Write", "Enter");
  await sees("Let me");
  type("Use French", "Enter");
  await sees("Waiting to be sent: Use French");
  finish(".");
  await sees("Allow write_file?");
  type("y", "Enter");
  await sees(/› Use French\n+In French.\n\n›\nready/);
  expect(requests[1].messages.slice(-2)).toMatchObject([{ role: "tool" }, { content: "Use French" }]);

  type("Wait", "Enter");
  await sees(/Wait\n+Let me/);
  type("Never mind", "Enter");
  await sees("Waiting to be sent: Never mind");
  type("Escape");
  await sees(/› Never mind\nready/);
  type("C-u", "Hello", "Enter");
  await sees(/Hi.\n\n›\nready/);
  expect(JSON.stringify(requests)).not.toContain("Never mind");
});

test("a message that a stop gives back is not in the thread, in its first turn too", async () => {
  const { root, model, requests } = await project([HANGS, "Hi."]);
  const { sees, type } = inTmux(root, model);
  await sees("ready");
  type("Wait", "Enter");
  await sees("Let me");
  type("Never mind", "Enter");
  await sees("Waiting to be sent: Never mind");
  await new Promise((resolve) => setTimeout(resolve, 700));
  type("Escape");
  await sees(/› Never mind\nready/);
  type("C-u", "Hello", "Enter");
  await sees(/Hi.\n\n›\nready/);
  expect(JSON.stringify(requests)).not.toContain("Never mind");
});

test("/diff, /cost, /rewind, /plan and --continue", async () => {
  const write = (content) => calls("write_file", { path: "a", content });
  const { root, model, read, requests } = await project(
    [write("one\n"), "Did one.", write("two\n"), "Did two.", write("three\n"), "1. Write three."],
    { a: "old\n" },
  );
  const { sees, type } = inTmux(root, [...model, "--yes"], ["$(test -e .victor && echo --continue)"]);
  await sees("ready");
  for (const word of ["one", "two"]) {
    type(`Write ${word}`, "Enter");
    await sees(new RegExp(`Did ${word}.\n\n›\nready`));
  }
  type("/diff", "Enter");
  await sees(/-old\n\+two\n\n›\nready/);
  type("/cost", "Enter");
  await sees(/400 tokens in \(0 cached\), 28 out.*ready/s);
  type("/rewind", "Enter");
  await sees(/1. Write one\n2. Write two\n\n›\nready/);
  type("/rewind 2", "Enter");
  await sees(/Restored a.*› Write two\nready/s);
  expect(read("a")).toBe("one\n");

  type("C-u", "/pl", "Tab");
  await sees("› /plan");
  type("Enter");
  await sees("ready · plan");
  type("Write three", "Enter");
  await sees(/Write three.\n\n›\nready/);
  expect(read("a")).toBe("one\n");
  expect(JSON.stringify(requests[4].messages)).toMatch(/Did one.*Write three.*short plan/);
  expect(JSON.stringify(requests[4].messages)).not.toContain("Write two");
  type("C-d");
  await sees(/1. Write three.*Did one.*1. Write three.\n\n›\nready · plan/s);
});

test("the model's and the user's commands run in the background, and show their output on request", async () => {
  let finish;
  const rest = new Promise((resolve) => {
    finish = resolve;
  });
  const { root, model, requests, read } = await project([
    calls("start_command", { command: "echo up $((40+2)); touch ready; sleep 60" }),
    { ...calls("command_output", { number: 1 }), rest },
    "It is up.",
  ]);
  const { sees, type } = inTmux(root, [...model, "--yes"]);
  await sees("ready");
  type("Serve", "Enter");
  await expect.poll(() => read("ready"), { timeout: 20_000 }).toBe("");
  type("/jobs 1", "Enter");
  await sees("\nup 42\n");
  finish("Looking.");
  await sees(/It is up.\n\n›\nready · allow all · 1 in background/);
  expect(sent(requests[2])).toContain("up 42");
  type("!exit 3 &", "Enter");
  await sees(/Command 2 ended with exit code 3.*ready/s);
  type("/jobs stop 1", "Enter");
  await sees(/Command 1 was stopped.*ready · allow all · 300 in/s);
});
