import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { call, counted } from "../../src/core/agent/agent.fixture.js";
import { sleep } from "../../src/core/async.js";
import { seeded } from "../../src/core/random.fixture.js";
import { memory, openIndex } from "../../src/embeddings.js";
import { Agent, cached, eraseOwner } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { workspace } from "./scratch.fixture.js";
import { connectLibsql } from "./sqlite/libsql.js";
import { openFile, openStore } from "./store.js";

const newFile = () => join(workspace(), "a.db");
const filesBeside = (file) => readdirSync(dirname(file)).map((name) => join(dirname(file), name));
const onDisk = (file) =>
  filesBeside(file)
    .map((path) => readFileSync(path, "latin1"))
    .join();
const modes = (file) => filesBeside(file).map((path) => (statSync(path).mode & 0o777).toString(8));

async function opened(file, options) {
  const store = await openStore(file, options);
  onTestFinished(() => store.close());
  return store;
}

test("a lock is waited for with the event loop running, and all that follows reaches the disk", async () => {
  const file = newFile();
  const [store, other] = [await opened(file), new Database(file)];
  const charge = counted({ name: "charge" });
  const lock = () => {
    other.exec("BEGIN IMMEDIATE");
    // Only a free event loop gets to this.
    void sleep(100).then(() => other.exec("COMMIT"));
    return call("charge");
  };
  await new Agent({ store, model: scriptedModel([lock, "Done."]), tools: [charge] }).run("Go", {
    thread: "t",
  });
  expect(await (await opened(file)).read("t")).toEqual(await store.read("t"));
  other.exec("BEGIN IMMEDIATE; COMMIT");
  expect(charge.runs).toBe(1);
});

test.each([
  [undefined, 1],
  ["full", 2],
  ["FULL", 2],
])("synchronous: %s reaches SQLite", async (synchronous, level) => {
  const file = newFile();
  const connection = await connectLibsql(":memory:");
  const store = await openFile(async () => connection, file, { synchronous });
  expect(connection.prepare("PRAGMA synchronous")([])).toEqual([{ synchronous: level }]);
  await store.close();
});

test.each([{ synchronous: "extra" }, { sync: "full" }])("%j is refused", async (options) => {
  await expect(openStore(newFile(), options)).rejects.toMatchObject({ code: "invalid_argument" });
});

test("a database is closed to other accounts, unless only its group was let in", async () => {
  const file = newFile();
  await (await opened(file)).records.write("n", [["k", 1]]);
  expect(modes(file)).toEqual(["600", "600", "600"]);
  for (const [mode, expected] of [
    [0o644, "600"],
    [0o660, "660"],
  ]) {
    for (const path of filesBeside(file)) chmodSync(path, mode);
    await opened(file);
    expect(modes(file)).toEqual([expected, expected, expected]);
  }
});

test("no deleted thread leaves text in the file or its log, however the rows were mixed", async () => {
  const [file, { below }] = [newFile(), seeded(7)];
  const store = await opened(file);
  const agent = new Agent({ store, model: scriptedModel(() => "Noted.") });
  const live = [];
  for (let id = 0; id < 80; id++) {
    live.push(`<${id}>`);
    for (let turns = 6; turns--; ) {
      const thread = live[below(live.length)];
      await agent.run(thread.repeat(1 + below(below(10) ? 80 : 3000)), { thread });
    }
    if (live.length < 12) continue;
    const [gone] = live.splice(below(live.length), 1);
    await store.delete(gone);
    expect(onDisk(file).includes(gone), gone).toBe(false);
  }
  expect(onDisk(file)).toContain(live[0]);
});

test("memories and cached replies leave the file, also by a process that never opened their index", async () => {
  const file = newFile();
  const store = await opened(file);
  const embedder = {
    id: "flat",
    local: true,
    embed: async (texts) => texts.map(() => Float32Array.of(1, 0)),
  };
  const remembered = memory({ index: await openIndex({ embedder, store }), minScore: 2 });
  const model = cached(scriptedModel(({ messages }) => messages[0].parts[0].text));
  const agent = new Agent({ store, model, use: [remembered] });
  for (const name of ["deleted", "erased", "kept"])
    await agent.run(`text-${name}`, { thread: name, owner: name });
  await remembered.remember("erased", "text-added");
  const id = await remembered.remember("kept", "text-forgotten");

  const admin = await opened(file);
  await Promise.all([
    admin.delete("deleted"),
    eraseOwner(admin, "erased"),
    agent.run("Meanwhile", { owner: "bo" }),
  ]);
  await remembered.forget("kept", [id]);
  expect(new Set(onDisk(file).match(/text-[a-z]+/g))).toEqual(new Set(["text-kept"]));
  expect([await remembered.list("deleted"), await remembered.list("kept")]).toMatchObject([
    [],
    [{ text: "text-kept" }],
  ]);
});
