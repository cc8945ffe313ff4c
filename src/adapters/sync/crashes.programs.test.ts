// The simulation seldom crashes in the few calls that move a thread. These tests crash at every one.
import { expect, test } from "vitest";
import { renameThread } from "../../core/agent/stored/details.js";
import { memoryStore, storeFiles } from "../../index.js";
import { handOver, isHeldElsewhere, sync } from "./index.js";
import { mortal, viewOf } from "./simulation.fixture.js";
import { say } from "./sync.fixture.js";

/** The same device, with all that it knows. */
async function cloneOf(store) {
  const clone = memoryStore();
  for (const name of await store.records.namespaces())
    await clone.records.write(name, await store.records.list(name));
  for (const { thread, status, ...times } of await store.list()) {
    await clone.lease(thread, { epoch: "copy", ttlMs: 1000 });
    await clone.append(thread, {
      epoch: "copy",
      position: 0,
      entries: await store.read(thread),
      status,
      times,
      release: true,
    });
  }
  return clone;
}

async function apart() {
  const [a, b] = [memoryStore(), memoryStore()];
  for (const thread of ["both", "outlives"]) await say(a, thread, "one");
  for (const thread of ["gone", "handed"]) await say(a, thread, `pay ${thread}`);
  for (const path of ["both.md", "old/gone.md"]) await storeFiles(a).write(path, "old");
  await sync(b, a, { device: "B" });
  for (const [name, store] of Object.entries({ a, b })) {
    await say(store, "both", `pay ${name}`);
    await renameThread(store, "both", `Title of ${name}`);
    await storeFiles(store).write("both.md", name);
  }
  await say(b, "outlives", "pay later");
  await renameThread(b, "outlives", "Kept");
  for (const thread of ["gone", "outlives"]) await a.delete(thread);
  await storeFiles(a).remove("old");
  return [a, b];
}

const holdersOf = async (stores, thread) =>
  (
    await Promise.all(
      stores.map(
        async (store) => (await store.read(thread)).length && !(await isHeldElsewhere(store, thread)),
      ),
    )
  ).filter(Boolean).length;

test.each([
  [0, "a sync"],
  [1, "a sync"],
  [0, "a hand-over"],
])("a crash at any call of store %i in %s changes nothing in the end", async (side, what) => {
  const originals = await apart();
  const work = (a, b) => (what === "a sync" ? sync(a, b) : handOver(a, "handed", "B"));
  const expected = await Promise.all(originals.map(cloneOf));
  await sync(...expected);
  const wanted = await viewOf(expected[0]);
  expect(wanted.threads.map(({ title }) => title).sort()).toEqual([
    "Kept",
    "Title of a",
    "Title of b",
    "pay handed",
  ]);

  let crashes = 0;
  for (let hasDied = true; hasDied; crashes++) {
    const stores = await Promise.all(originals.map(cloneOf));
    const process = mortal(stores[side], 1 + (crashes >> 1), crashes % 2 === 1);
    await work(...stores.with(side, process.store)).catch((error) => expect(error.code).toBe("crashed"));
    hasDied = process.life.isDead;
    await process.end();
    expect(await holdersOf(stores, "gone"), `crash ${crashes}`).toBe(0);

    await sync(...stores);
    for (const store of stores) expect(await viewOf(store), `crash ${crashes}`).toEqual(wanted);
    for (const { thread } of wanted.threads)
      expect(await holdersOf(stores, thread), `${thread}, crash ${crashes}`).toBe(1);
  }
  expect(crashes).toBeGreaterThan(50);
});
