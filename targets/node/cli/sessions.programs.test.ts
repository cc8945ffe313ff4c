import { expect, test } from "vitest";
import { calls, jsonLines, project } from "./cli.fixture.js";

const write = (path: string) => calls("write_file", { path, content: "new\n" });

test("with no terminal a write pauses, and the printed command resumes it with the same model and tools", async () => {
  const { victor, model, read, requests } = await project([write("a"), write("b"), "Done."], { a: "old\n" });
  const paused = await victor(["run", "go", "--preset", "minimal", "--db", "own.db", "-t", "t", ...model]);
  expect([paused.code, paused.stdout, read("a")]).toEqual([3, "", "old\n"]);
  expect(paused.stderr).toContain("│ -old\n  │ +new");
  const printed = /victor (sessions resume .*)/.exec(paused.stderr)[1].split(" ");

  const more = await victor(["run", "more", "--db", "own.db", "-t", "t"]);
  expect(more).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("victor sessions resume t --db own.db"),
  });
  expect((await victor(printed)).code).toBe(3);
  expect(await victor(printed.with(-1, "--decline"))).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect([read("a"), read("b")]).toEqual(["new\n", undefined]);
  expect(requests[2].tools).toEqual(requests[0].tools);
  expect(requests[0].tools.map((tool) => tool.function.name)).not.toContain("shell");
});

test("a thread that crashed in a command resumes, and the command does not run again", async () => {
  const command = "echo ran >> log; while echo waiting; do sleep 0.1; done"; // ends once nobody reads it
  const { victor, start, model, read, requests } = await project([calls("shell", { command }), "Checked."]);
  const { child, ended } = start(["run", "go", "-y", "-t", "t", ...model]);
  child.stdin.end();
  await expect.poll(() => read("log"), { timeout: 30_000 }).toBe("ran\n");
  child.kill("SIGKILL");
  await ended;
  expect(await victor(["sessions", "resume", "t", "--takeover"])).toMatchObject({
    code: 0,
    stdout: "Checked.\n",
  });
  expect(read("log")).toBe("ran\n");
  expect(requests[1].messages.at(-1).content).toContain("outcome is unknown");
});

test("a paused thread is listed, shown, moved to another project, finished there and deleted", async () => {
  const [here, there] = [await project([write("a")]), await project(["Done."])];
  await here.victor(["run", "Make a file", "-t", "t", ...here.model]);
  expect((await here.victor(["sessions"])).stdout).toMatch(
    /\nt +paused +\d{4}-\d\d-\d\d \d\d:\d\d +Make a file\n$/,
  );
  expect((await here.victor(["sessions", "show", "t"])).stdout).toMatch(
    /^> Make a file\n→ write_file .*paused.*\+new/s,
  );

  const exported = await here.victor(["sessions", "export", "t"]);
  expect(exported.stdout).not.toContain(here.url);
  expect((await there.victor(["sessions", "import"], exported.stdout)).stdout).toBe("t\n");
  expect((await there.victor(["sessions", "resume", "t", "--yes", ...there.model])).code).toBe(0);
  expect(there.read("a")).toBe("new\n");
  expect(jsonLines((await there.victor(["sessions", "list", "--json"])).stdout)).toMatchObject([
    { status: "done" },
  ]);

  expect((await here.victor(["sessions", "delete", "t"])).code).toBe(0);
  expect(await here.victor(["sessions", "delete", "t"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no thread"),
  });
});

test("the printed command has the flags that a thread does not remember", async () => {
  const { victor, model } = await project([calls("write_file", { path: "n", content: "x" })]);
  const { stderr } = await victor(["run", "Write", "-t", "t", "--sandbox", "off", ...model]);
  expect(stderr).toContain("victor sessions resume t --sandbox off --approve");
});
