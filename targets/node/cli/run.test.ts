import { expect, test } from "vitest";
import { calls, HANGS, jsonLines, project } from "./cli.fixture.js";

const PATIENT = { timeout: 30_000 };

test("a bare prompt runs: the answer alone is on stdout, and the work on stderr", async () => {
  const replies = [calls("read_file", { path: "a.txt" }, "I will look."), "It says hi."];
  const { victor, model, requests, read } = await project(replies, { "a.txt": "hi" });
  const { code, stdout, stderr } = await victor(["What is in a.txt?", ...model], "", {
    VICTOR_API_KEY: "k3y",
  });

  expect([code, stdout]).toEqual([0, "It says hi.\n"]);
  expect(stderr).toMatch(
    /I will look\.\n→ read_file path="a.txt"\n {2}✓ read_file: hi\n200 tokens in, 14 out · [\d.]+ s/,
  );
  expect(requests[0]).toMatchObject({ model: "mock:1b", headers: { authorization: "Bearer k3y" } });
  expect(requests[0].messages[0].content).toMatch(/holds:\na\.txt$/);
  expect(read(".victor/.gitignore")).toBe("*\n");
  expect(read("../home/victor.db")).toContain("mock:1b");
  expect(read(".victor/project.db") + read("../home/victor.db")).not.toContain("k3y");
});

test("piped input works alone and after a prompt, and an empty stdin adds nothing", async () => {
  const { victor, model, requests } = await project(["1", "2", "3"]);
  await victor(["run", ...model], "\ufeffpiped\r\ntext\r\n");
  await victor(["run", "Sum", "up", ...model], "piped");
  expect(await victor(["run", "typed", ...model])).toMatchObject({ code: 0, stdout: "3\n" });
  expect(requests.map(({ messages }) => messages[1].content)).toEqual([
    "piped\ntext",
    "Sum up\n\npiped",
    "typed",
  ]);
});

test("no text reaches the terminal as an escape sequence, and --json keeps its meaning", async () => {
  const hostile = "a\x1b]0;title\x07\x9b2J\r\u202eb";
  const turn = [calls("read_file", { path: "a" }, hostile), hostile];
  const { victor, model } = await project([...turn, ...turn], { a: hostile });
  const plain = await victor(["run", "go", ...model]);
  const json = await victor(["run", "go", "--json", ...model]);

  expect(plain.stdout).toBe("a\\u001b]0;title\\u0007\\u009b2J\\u000d\\u202eb\n");
  expect(plain.stderr + json.stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  const events = jsonLines(json.stdout);
  expect(events.map(({ seq }) => seq)).toEqual([...events.keys()]);
  expect(events.at(-1)).toMatchObject({ type: "stream_end", result: { status: "done", text: hostile } });
});

test("--yes writes and runs commands, which do not see the key", async () => {
  const replies = [
    calls("write_file", { path: "a", content: "1" }),
    calls("shell", { command: "env > b" }),
    "ok",
  ];
  const { victor, model, read } = await project(replies);
  expect((await victor(["run", "go", "--yes", ...model], "", { VICTOR_API_KEY: "k3y" })).code).toBe(0);
  expect(read("a")).toBe("1");
  expect(read("b")).toContain("PATH=");
  expect(read("b")).not.toContain("k3y");
});

test("a failure exits with 1 and a stop with 4", async () => {
  const { victor, model } = await project([400, calls("list_files", {})]);
  const failed = await victor(["run", "go", "--json", ...model]);
  expect([failed.code, jsonLines(failed.stdout).at(-1).type]).toEqual([1, "error"]);
  expect(failed.stderr).toMatch(/victor: .*Refused/);
  const stopped = await victor(["run", "go", "--max-steps", "1", ...model]);
  expect(stopped).toMatchObject({ code: 4, stdout: "", stderr: expect.stringContaining("Stopped: ") });
});

test("Ctrl-C exits with 130, and the thread takes the next prompt", async () => {
  const { victor, start, model, requests } = await project([HANGS, "Back."]);
  const { child, ended } = start(["run", "first", "--thread", "t", ...model]);
  child.stdin.end();
  await expect.poll(() => requests.length, PATIENT).toBe(1);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 130, stdout: "" });
  expect(await victor(["run", "second", "--thread", "t"])).toMatchObject({ code: 0, stdout: "Back.\n" });
});

test("a reader that leaves ends the run quietly", async () => {
  const { start, model } = await project([HANGS]);
  const { child, ended } = start(["run", "go", "--json", ...model]);
  child.stdin.end();
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 141, stderr: expect.not.stringContaining("EPIPE") });
});

test("a piped chat sends each line in one thread, whose system prompt stays as it was", async () => {
  const { victor, model, requests } = await project([
    calls("write_file", { path: "new", content: "" }),
    "1",
    "2",
  ]);
  expect(await victor(["chat", "-y", ...model], "one\r\n\r\ntwo\n")).toMatchObject({
    code: 0,
    stdout: "1\n2\n",
  });
  expect(requests[2].messages.slice(0, requests[1].messages.length)).toEqual(requests[1].messages);
});
