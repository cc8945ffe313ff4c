// What a release stored must sync, and what it encrypted must open. Never write these files again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import {
  backup,
  devices,
  encrypted,
  isHeldElsewhere,
  restore,
  sync,
} from "../../../src/adapters/sync/index.js";
import {
  dumpOf,
  inputsIn,
  KEY,
  newHub,
  say,
  sealed,
  threadsIn,
} from "../../../src/adapters/sync/sync.fixture.js";
import { titleOf } from "../../../src/core/agent/stored/details.js";
import { openIndex } from "../../../src/embeddings.js";
import { exportThread, memoryStore, storeFiles } from "../../../src/index.js";
import { workspace } from "../scratch.fixture.js";
import { openStore } from "../store.js";
import { approval, programsOn } from "./programs.fixture.js";

const SECRET = { passphrase: "sju otere på tur" };
const golden = (name) => readFileSync(new URL(name, import.meta.url));

async function database(name) {
  const store = await openStore(join(workspace({ "a.db": golden(name) }), "a.db"));
  onTestFinished(() => store.close());
  return store;
}

test.each([
  ["a direct sync", (old, copy) => sync(copy, old)],
  ["an encrypted hub", (old, copy, hub = newHub()) => hub.sync(old, { key: KEY }).then(() => hub.sync(copy))],
  ["a backup", async (old, copy) => restore(copy, await backup(old))],
])("a database of format 1 passes whole through %s", async (_, carry) => {
  const [old, copy] = [await database("format-1/threads.sqlite"), await sealed()];
  await carry(old, copy);
  for (const store of [old, copy]) {
    for (const thread of ["agent", "graph", "team"])
      expect(await exportThread(store, thread)).toBe(`${golden(`format-1/${thread}.jsonl`)}`);
    const { files, index } = programsOn(store);
    expect(new TextDecoder().decode(await files.read("a.txt"))).toBe("Tromsø 🦭");
    expect(await (await index()).search({ vector: [1, 0.1, 0] })).toMatchObject([
      { id: "x", metadata: { year: 2026 } },
      { id: "y" },
    ]);
    expect(await store.records.get("state:global:", "visits")).toBe(1);
  }
  const { agent } = programsOn(copy);
  expect((await agent.resume("agent", approval(await agent.state("agent")), { takeover: true })).text).toBe(
    "All done.",
  );
  await sync(old, copy);
  expect(await threadsIn(old)).toEqual(await threadsIn(copy));
});

test("two copies of a database of format 1 are in step, and only one goes on with each paused thread", async () => {
  const [a, b] = [await database("format-1/threads.sqlite"), await database("format-1/threads.sqlite")];
  expect(await sync(a, b)).toMatchObject({ sent: 0, received: 0, branched: [], keptTwice: [] });
  expect(await isHeldElsewhere(a, "agent")).toBe(!(await isHeldElsewhere(b, "agent")));
});

test("an encrypted database, its backup and its hub of format 2 hold the same, and are still in step", async () => {
  const hub = newHub({ store: await database("format-2/hub.sqlite") });
  const [own, restored, joined] = [
    await encrypted(await database("format-2/encrypted.sqlite"), SECRET),
    memoryStore(),
    memoryStore(),
  ];
  expect(await hub.sync(own)).toMatchObject({ sent: 0, received: 0 });
  await restore(restored, new Response(golden("format-2/encrypted.backup")).body);
  await hub.sync(joined, SECRET);
  for (const store of [own, await encrypted(restored, SECRET), joined]) {
    expect(Object.values(await inputsIn(store)).sort()).toEqual([
      ["one", "from the laptop"],
      ["one", "from the phone"],
      ["pay rent"],
    ]);
    expect([await titleOf(store, "both"), await isHeldElsewhere(store, "paused")]).toEqual(["Plans", true]);
    expect(new TextDecoder().decode(await storeFiles(store).read("notes/a.md"))).toBe("Tromsø 🦭");
    expect(await (await openIndex({ store, embedder: "none" })).search({ text: "ferry" })).toMatchObject([
      { id: "x" },
    ]);
    expect((await devices(store)).map(({ name }) => name)).toEqual(
      expect.arrayContaining(["Laptop", "Phone"]),
    );
    expect(await sync(store, await sealed())).toMatchObject({ branched: [], keptTwice: [] });
  }
});

test("an encrypted database that was not unlocked takes nothing in the clear", async () => {
  const store = await database("format-2/encrypted.sqlite");
  const before = await dumpOf(store);
  for (const write of [() => say(store, "new", "Hello"), () => storeFiles(store).write("a.md", "Hello")])
    await expect(write()).rejects.toMatchObject({ code: "wrong_key" });
  expect(await dumpOf(store)).toBe(before);
});
