import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Agent } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { openStore } from "../store.js";
import { jsonLines, project } from "./cli.fixture.js";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const holding = (root, text) => filesIn(join(root, "..")).filter((path) => readFileSync(path).includes(text));

/** A project with threads of these owners and ages in days. */
async function withThreads(threads) {
  const made = await project();
  const store = await openStore(join(made.root, ".victor/project.db"));
  const now = Date.now();
  onTestFinished(() => void vi.useRealTimers());
  for (const [thread, owner, days] of threads) {
    vi.useFakeTimers({ toFake: ["Date"], now: now - days * 86_400_000 });
    await new Agent({ model: scriptedModel(["Noted."]), store }).run(`secret of ${thread}`, {
      thread,
      owner,
    });
  }
  vi.useRealTimers();
  await store.close();
  const threadsOf = async (...args) =>
    jsonLines((await made.victor(["sessions", ...args, "--json"])).stdout)
      .map(({ thread }) => thread)
      .sort();
  return { ...made, threadsOf };
}

test("one owner's threads are shown first, and then erased from every file", async () => {
  const { root, threadsOf } = await withThreads([
    ["a1", "ann", 0],
    ["a2", "ann", 0],
    ["b1", "bob", 0],
  ]);
  expect(await threadsOf("erase", "ann", "--dry-run")).toEqual(["a1", "a2"]);
  expect(await threadsOf("erase", "ann")).toEqual(["a1", "a2"]);
  expect([await threadsOf("list"), holding(root, "secret of a")]).toEqual([["b1"], []]);
});

test("old threads are purged, of one owner or of all", async () => {
  const { threadsOf } = await withThreads([
    ["a", "ann", 40],
    ["b", "bob", 40],
    ["c", "bob", 20],
  ]);
  expect(await threadsOf("purge", "--older-than", "30 Days", "--dry-run")).toEqual(["a", "b"]);
  expect(await threadsOf("purge", "--older-than", "30d", "--owner", "bob")).toEqual(["b"]);
  expect(await threadsOf("purge", "--older-than", "4w")).toEqual(["a"]);
});

test.each([[[]], [["--older-than", "30"]], [["--older-than", "6m"]]])(
  "purge %j is refused",
  async (flags) => {
    const { victor } = await project();
    expect(await victor(["sessions", "purge", ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("such as 30d"),
    });
  },
);

test.each(["the command", "the server"])("a thread that %s deletes is named in no file", async (way) => {
  const { root, victor, model, listen } = await project(["Noted."]);
  await victor(["run", "Hi", "-t", "my-diagnosis", ...model]);
  expect(holding(root, "my-diagnosis")).toContainEqual(expect.stringContaining("victor.db"));
  if (way === "the command") await victor(["sessions", "delete", "my-diagnosis"]);
  else {
    const { address, headers } = await listen("serve");
    await fetch(`${address}/threads/my-diagnosis`, { method: "DELETE", headers });
  }
  expect(holding(root, "my-diagnosis")).toEqual([]);
});

test("what the command stores is closed to other accounts, also in a folder that was open", async () => {
  const { root, victor, model } = await project(["Noted.", "Paris"], {
    "cases.jsonl": '{"input":"Capital?","expected":"Paris"}\n',
  });
  const modeOf = (path) => (statSync(join(root, path)).mode & 0o777).toString(8);
  await victor(["run", "Hi", "-t", "t", ...model]);
  await victor(["eval", "cases.jsonl", "--html", "report.html", ...model]);
  expect([".victor", "../home/victor.db", "report.html"].map(modeOf)).toEqual(["700", "600", "600"]);
  chmodSync(join(root, ".victor"), 0o755);
  await victor(["sessions", "export", "t", "t.jsonl"]);
  expect([".victor", "t.jsonl"].map(modeOf)).toEqual(["700", "600"]);
});
