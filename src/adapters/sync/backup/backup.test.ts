import { expect, test } from "vitest";
import { roundsOf, seeded } from "../../../core/random.fixture.js";
import { exportThread, memoryStore, storeFiles } from "../../../index.js";
import { backup, restore } from "../index.js";
import { approve, dumpOf, inputsIn, newHub, say, sealed, threadsIn } from "../sync.fixture.js";

const textOf = async (store) => new Response(await backup(store)).text();
const streamOf = (content) => new Response(content).body;

async function filled(store = memoryStore()) {
  await say(store, "done", "secret 🦭");
  await say(store, "paused", "pay rent");
  await storeFiles(store).write("a/b.md", "secret");
  await store.records.write("mine", [["k", null]]);
  return store;
}

test("a restored store has the same threads, times and records, and goes on with a paused thread", async () => {
  const [store, copy, paid] = [await filled(), memoryStore(), []];
  for (let turn = 0; turn < 60; turn++) await say(store, "long", "Hello");
  expect(await restore(copy, await backup(store))).toMatchObject({ threads: 3 });
  expect(await threadsIn(copy)).toEqual(await threadsIn(store));
  expect(new Set(await copy.list())).toEqual(new Set(await store.list()));
  for (const name of await store.records.namespaces())
    expect(await copy.records.list(name)).toEqual(await store.records.list(name));
  await approve(copy, "paused", paid);
  expect(paid).toEqual(["pay rent"]);
});

test("a backup that is cut or changed anywhere is refused, and the store stays empty", async () => {
  const bytes = new TextEncoder().encode(await textOf(await filled()));
  const ends = [...bytes.keys()].filter((at) => bytes[at - 1] === 10);
  const { below } = seeded(1);
  const damaged = [0, ...ends, -1].map((end) => bytes.slice(0, end));
  for (let round = 0; round < roundsOf(100); round++) {
    const at = below(bytes.length - 1);
    damaged.push(bytes.slice(0, at), bytes.with(at, bytes[at] ^ (1 << below(8))));
  }
  const store = memoryStore();
  for (const own of damaged) {
    await expect(restore(store, streamOf(own))).rejects.toMatchObject({
      code: expect.stringMatching(/^(invalid_backup|unsupported_format)$/),
    });
    expect(await dumpOf(store)).toBe("[{},[]]");
  }
  expect(await restore(store, streamOf(bytes))).toMatchObject({ threads: 2 });
});

test("other line ends, a byte-order mark and chunks that split a character change nothing", async () => {
  const [store, copy] = [await filled(), memoryStore()];
  const bytes = new TextEncoder().encode(`\ufeff${(await textOf(store)).replaceAll("\n", "\r\n\r\n")}`);
  await restore(
    copy,
    new ReadableStream({
      start(controller) {
        for (let at = 0; at < bytes.length; at += 3) controller.enqueue(bytes.subarray(at, at + 3));
        controller.close();
      },
    }),
  );
  expect(await threadsIn(copy)).toEqual(await threadsIn(store));
});

test("a store that has data is refused, and so is an export", async () => {
  const store = await filled();
  const before = await dumpOf(store);
  await expect(restore(store, await backup(await filled()))).rejects.toThrow("needs an empty store");
  expect(await dumpOf(store)).toBe(before);
  await expect(restore(memoryStore(), streamOf(await exportThread(store, "done")))).rejects.toThrow(
    "importThread",
  );
});

test("an encrypted store's backup is encrypted, and fills a plain or an encrypted store", async () => {
  const store = await filled(await sealed());
  const text = await textOf(store);
  expect(text).not.toMatch(/secret|rent|b\.md/);
  const [plain, inner, wrong] = [
    memoryStore(),
    memoryStore(),
    await sealed(memoryStore(), new Uint8Array(32)),
  ];
  await restore(plain, streamOf(text));
  await restore(await sealed(inner), streamOf(text));
  for (const copy of [await sealed(plain), await sealed(inner)]) {
    expect(await threadsIn(copy)).toEqual(await threadsIn(store));
    expect(await storeFiles(copy).list("a")).toEqual([{ name: "b.md", kind: "file" }]);
  }
  await expect(restore(wrong, streamOf(text))).rejects.toMatchObject({ code: "wrong_key" });
  expect(await wrong.list()).toEqual([]);
});

test("a backup in the clear is encrypted by an encrypted store", async () => {
  const [store, inner] = [await filled(), memoryStore()];
  await restore(await sealed(inner), await backup(store));
  expect(await dumpOf(inner)).not.toContain("secret");
  expect(await threadsIn(await sealed(inner))).toEqual(await threadsIn(store));
});

test("a restored store catches up, undoes nothing, and leaves a paused thread to the device that has it", async () => {
  const [store, copy, hub] = [await filled(), memoryStore(), newHub()];
  await hub.sync(store);
  await restore(copy, await backup(store));
  await say(store, "done", "later");
  await storeFiles(store).write("a/b.md", "later");
  await hub.sync(store);
  expect(await hub.sync(copy)).toMatchObject({ sent: 0, received: 2, branched: [], keptTwice: [] });
  expect(await inputsIn(copy)).toEqual(await inputsIn(store));
  await expect(approve(copy, "paused", [])).rejects.toMatchObject({ code: "held_elsewhere" });
});

test("what a backup had before it was synced stays deleted, and is no conflict with a later change", async () => {
  const [store, copy, hub] = [memoryStore(), memoryStore(), newHub()];
  await hub.sync(store);
  await filled(store);
  await storeFiles(store).write("c.md", "old");
  await restore(copy, await backup(store));
  await store.delete("done");
  await storeFiles(store).remove("a");
  await storeFiles(store).write("c.md", "new");
  await hub.sync(store);
  expect(await hub.sync(copy)).toMatchObject({ sent: 0, keptTwice: [] });
  expect([Object.keys(await inputsIn(copy)), await storeFiles(copy).list(".")]).toEqual([
    ["paused"],
    [{ name: "c.md", kind: "file" }],
  ]);
});

test("a store that cannot list its namespaces is backed up with the library's", async () => {
  const [inner, copy] = [memoryStore(), memoryStore()];
  const store = { ...inner, records: { ...inner.records, namespaces: undefined } };
  await storeFiles(store, { name: "other" }).write("a.md", "Hello");
  await restore(copy, await backup(store));
  expect(await storeFiles(copy, { name: "other" }).list(".")).toHaveLength(1);
});

test("the backup of an encrypted store and its restore count the same", async () => {
  const counted = {};
  const stream = await backup(await filled(await sealed()), {
    onProgress: (done) => Object.assign(counted, done),
  });
  expect(await restore(memoryStore(), stream)).toEqual(counted);
});
