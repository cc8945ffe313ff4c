import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { libsqlDriver } from "../../src/adapters/sql/libsql.js";
import { sqlStore } from "../../src/adapters/sql/store.js";
import { counter } from "../../src/core/graph/graph.fixture.js";
import { Agent } from "../../src/index.js";
import { scriptedModel, storeConformance } from "../../src/testing/index.js";
import { openStore } from "./store.js";

let folder;
let file;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "victor-store-"));
  file = join(folder, "a #1 %20?.db");
});
afterEach(() => rm(folder, { recursive: true }));

describe("conformance", () => {
  for (const { name, run } of storeConformance) {
    test(name, async () => {
      const store = await openStore(file);
      await run(store);
      await store.close();
    });
  }
});

test("creates its folder, and after close the one file holds everything", async () => {
  const path = join(folder, "deep", "er", "agent.db");
  const store = await openStore(path);
  await new Agent({ model: scriptedModel(["Hello"]), store }).run("Hi", { thread: "t" });
  await store.close();
  await writeFile(file, await readFile(path));
  expect(await (await openStore(file)).list()).toMatchObject([{ thread: "t", status: "done" }]);
});

test("reading a graph's past does not change it", async () => {
  const graph = counter(2).compile({ store: await openStore(file) });
  await graph.invoke({ n: 0, log: [] }, { thread: "g" });
  expect((await graph.history("g")).map(({ state }) => state.log)).toEqual([[], [0], [0, 1]]);
  expect((await graph.state(await graph.fork("g", { step: 1 }))).state.log).toEqual([0]);
});

test("updates of one record from two connections lose nothing", async () => {
  const stores = [await openStore(file), await openStore(file)];
  const increments = Array.from({ length: 30 }, (_, n) =>
    stores[n % 2].records.update("n", "k", (count = 0) => count + 1),
  );
  await Promise.all(increments);
  expect(await stores[0].records.get("n", "k")).toBe(30);
});

test("a file that is no database is refused and left alone", async () => {
  const text = "These are my notes.\n".repeat(100);
  await writeFile(file, text);
  await expect(openStore(file)).rejects.toMatchObject({
    code: "store_unreadable",
    message: expect.stringContaining("not a SQLite"),
  });
  expect(await readFile(file, "utf8")).toBe(text);
});

test("a folder is refused", async () => {
  await expect(openStore(folder)).rejects.toMatchObject({ code: "store_unreadable" });
});

test("a newer database is refused and left alone", async () => {
  const path = join(folder, "newer.db");
  await createClient({ url: `file:${path}` }).executeMultiple(
    "CREATE TABLE victor_migrations (version); INSERT INTO victor_migrations VALUES (99)",
  );
  const before = await readFile(path);
  await expect(openStore(path)).rejects.toMatchObject({ code: "unsupported_format" });
  expect([await readFile(path), await stat(`${path}-wal`).catch(() => "no WAL")]).toEqual([before, "no WAL"]);
});

test("a full database says so, and the run goes on once there is room", async () => {
  const client = createClient({ url: `file:${join(folder, "small.db")}`, concurrency: 1 });
  const store = await sqlStore(libsqlDriver(client), { name: "small" });
  const agent = new Agent({ model: scriptedModel(() => "x".repeat(200_000)), store });
  await client.execute("PRAGMA max_page_count = 20");
  await expect(agent.run("Hi", { thread: "t" })).rejects.toMatchObject({ code: "store_full" });
  await client.execute("PRAGMA max_page_count = 1000");
  expect((await agent.resume("t")).text).toHaveLength(200_000);
});
