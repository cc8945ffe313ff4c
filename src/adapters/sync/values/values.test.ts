import { describe, expect, test } from "vitest";
import { deleteIndex, memory, openIndex } from "../../../embeddings.js";
import { deleteThread, eraseOwner, memoryStore, storeFiles } from "../../../index.js";
import { backup, encrypted, restore, sync } from "../index.js";
import { agentOn, dumpOf, inputsIn, KEY, newHub } from "../sync.fixture.js";

/** Every file's text by its path, and "/" for each folder that is empty. */
async function filesIn(store, folder = ".") {
  const [files, found] = [storeFiles(store), {}];
  const entries = await files.list(folder);
  if (!entries.length && folder !== ".") found[folder] = "/";
  for (const { name, kind } of entries) {
    const path = folder === "." ? name : `${folder}/${name}`;
    if (kind === "file") found[path] = new TextDecoder().decode(await files.read(path));
    else Object.assign(found, await filesIn(store, path));
  }
  return found;
}

/** Counts letters, and remembers what it was asked to embed. */
function embedderOf(id, letters) {
  const embedded = [];
  const embed = async (texts, { purpose } = {}) => {
    if (purpose !== "query") embedded.push(...texts);
    return texts.map((text) => Float32Array.from(letters, (letter) => text.split(letter).length - 0.9));
  };
  return { id, local: true, maxTokens: 64, embed, embedded };
}

/** A store with only the methods that every store must have. */
function portOnly() {
  const store = memoryStore();
  return {
    ...store,
    delete: (thread) => store.delete(thread),
    records: { ...store.records, namespaces: undefined },
  };
}

const ways = {
  directly: async () => ({ a: memoryStore(), b: memoryStore() }),
  "between stores that cannot list their namespaces": async () => ({ a: portOnly(), b: portOnly() }),
  "encrypted, through a hub": async () => ({
    a: await encrypted(memoryStore(), { key: KEY }),
    b: await encrypted(memoryStore(), { key: KEY }),
    hub: newHub(),
  }),
};

describe.each(Object.keys(ways))("what syncs %s", (way) => {
  async function pair() {
    const { a, b, hub } = await ways[way]();
    return { a, b, meet: () => (hub ? hub.syncAll(a, b) : sync(a, b)) };
  }

  test("files are written, changed and removed, each in its workspace", async () => {
    const { a, b, meet } = await pair();
    await storeFiles(a).write("notes/2026/Tromsø: plan.md", "one");
    await storeFiles(a).write("empty", "");
    await storeFiles(a, { name: "other" }).write("x.bin", Uint8Array.of(0, 255));
    await meet();
    expect(await storeFiles(b).stat("notes/2026/Tromsø: plan.md")).toEqual(
      await storeFiles(a).stat("notes/2026/Tromsø: plan.md"),
    );
    expect([...(await storeFiles(b, { name: "other" }).read("x.bin"))]).toEqual([0, 255]);
    await storeFiles(b).write("notes/2026/Tromsø: plan.md", "two");
    await meet();
    expect(await filesIn(a)).toEqual({ empty: "", "notes/2026/Tromsø: plan.md": "two" });
    await storeFiles(a).remove("notes");
    await meet();
    expect(await filesIn(b)).toEqual({ empty: "" });
  });

  test("a file that both changed is kept twice, one that both made alike once, and a change beats a deletion", async () => {
    const { a, b, meet } = await pair();
    for (const path of ["both.md", "gone.md"]) await storeFiles(a).write(path, "old");
    await meet();
    for (const [store, text] of [
      [a, "from a"],
      [b, "from b"],
    ]) {
      await storeFiles(store).write("both.md", text);
      await storeFiles(store).write("alike.md", "same");
    }
    await storeFiles(a).remove("gone.md");
    await storeFiles(b).write("gone.md", "new");
    await meet();
    const files = await filesIn(a);
    const copy = Object.keys(files).find((path) => /^both \(conflict [a-z\d]{6}\)\.md$/.test(path));
    expect([files["both.md"], files[copy]].sort()).toEqual(["from a", "from b"]);
    expect(files).toEqual({
      "alike.md": "same",
      "gone.md": "new",
      "both.md": files["both.md"],
      [copy]: files[copy],
    });
    expect(await filesIn(b)).toEqual(files);
  });

  test("a file and a folder of one name are both kept", async () => {
    const { a, b, meet } = await pair();
    await storeFiles(a).write("plan", "a file");
    await storeFiles(b).write("plan/day.md", "in a folder");
    await meet();
    await meet();
    expect(Object.entries(await filesIn(a)).sort()).toEqual([
      [expect.stringMatching(/^plan \(conflict/), "a file"],
      ["plan/day.md", "in a folder"],
    ]);
    expect(await filesIn(b)).toEqual(await filesIn(a));
  });

  test("an index uses the vectors of its own embedder, and makes those of another anew", async () => {
    const { a, b, meet } = await pair();
    const [first, same, other] = [
      embedderOf("one", "abc"),
      embedderOf("one", "abc"),
      embedderOf("two", "abcde"),
    ];
    const documents = [
      { id: "a.md", text: "aaaa" },
      { id: "b.md", text: "bbbb" },
    ];
    for (const name of ["same", "other"]) {
      const index = await openIndex({ store: a, name, embedder: first });
      await index.sync(documents);
      await index.add([
        { id: "long", text: `${"a b. ".repeat(100)}${"cccc ".repeat(100)}`, metadata: { year: 2026 } },
      ]);
    }
    await meet();
    for (const [name, embedder] of Object.entries({ same, other })) {
      const index = await openIndex({ store: b, name, embedder });
      expect(await index.search({ text: "bb", k: 1 })).toMatchObject([
        { id: "b.md#1", metadata: { document: "b.md" } },
      ]);
      expect(await index.search({ text: "cc", k: 1 })).toMatchObject([
        { id: "long", metadata: { year: 2026 } },
      ]);
      expect(await index.sync(documents)).toMatchObject({ unchanged: 2, chunks: 0 });
    }
    expect([same.embedded.length, other.embedded.length > 3]).toEqual([0, true]);

    const open = await openIndex({ store: a, name: "other", embedder: first });
    await (await openIndex({ store: b, name: "other", embedder: other })).sync([
      { id: "a.md", text: "abab" },
    ]);
    await deleteIndex({ store: b, name: "same" });
    await meet();
    expect((await open.list()).map(({ text }) => text.slice(0, 4)).sort()).toEqual(["a b.", "abab"]);
    expect(await (await openIndex({ store: a, name: "same", embedder: first })).list()).toEqual([]);
  });

  test("an index of plain vectors opens on the other device with no dimensions given", async () => {
    const { a, b, meet } = await pair();
    await (await openIndex({ store: a, dimensions: 2 })).add([
      { id: "x", vector: [1, 0] },
      { id: "y", vector: [0, 1] },
    ]);
    await meet();
    expect(await (await openIndex({ store: b })).search({ vector: [0.1, 1], k: 1 })).toMatchObject([
      { id: "y" },
    ]);
  });

  test.each(["before", "after"])(
    "a memory is erased with its thread or owner on the other device, %s its index is used",
    async (when) => {
      const { a, b, meet } = await pair();
      const memoryOn = async (store) =>
        memory({ index: await openIndex({ store, embedder: embedderOf("one", "abc") }) });
      await agentOn(a, [], { use: [await memoryOn(a)] }).run("I keep bees", { thread: "t", owner: "ana" });
      await (await memoryOn(a)).remember("ana", "Likes tea");
      await meet();
      const texts = async (store) =>
        (await (await memoryOn(store)).list("ana")).map(({ text }) => text).sort();
      if (when === "after") expect(await texts(b)).toEqual(["I keep bees", "Likes tea"]);
      await deleteThread(b, "t");
      if (when === "after") expect(await texts(b)).toEqual(["Likes tea"]);
      await eraseOwner(b, "ana");
      expect(await texts(b)).toEqual([]);
      await meet();
      expect(await texts(a)).toEqual([]);
    },
  );

  test.each([0, 1, 2, 3])(
    "deleting one version of a thread erases only the memories that the other lacks (%i)",
    async (choice) => {
      const { a, b, meet } = await pair();
      const memoryOn = async (store) =>
        memory({ index: await openIndex({ store, embedder: embedderOf("one", "abc") }) });
      const tell = async (store, text) =>
        agentOn(store, [], { use: [await memoryOn(store)] }).run(text, { thread: "t", owner: "ana" });
      const texts = async (store) =>
        (await (await memoryOn(store)).list("ana")).map(({ text }) => text).sort();
      await tell(a, "base");
      await meet();
      await tell(a, "from a");
      await tell(b, "from b");
      await meet();
      const [store, inputs] = [[a, b][choice % 2], await inputsIn(a)];
      const [first, second] = choice > 1 ? Object.keys(inputs).sort() : Object.keys(inputs).sort().reverse();
      await deleteThread(store, first);
      await meet();
      expect([await texts(a), await texts(b)]).toEqual([inputs[second], inputs[second]]);
      await deleteThread(store, second);
      expect(await texts(store)).toEqual([]);
    },
  );

  test("shared state syncs, and caches, ledgers and a program's own records do not", async () => {
    const { a, b, meet } = await pair();
    const local = ["victor.budget", "victor.replies", "mine", `victor.index:code  ${"A".repeat(24)}`];
    for (const namespace of ["state:global:", ...local]) await a.records.write(namespace, [["k", 1]]);
    await meet();
    expect(await b.records.get("state:global:", "k")).toBe(1);
    for (const namespace of local) expect(await b.records.list(namespace)).toEqual([]);
    await a.records.write("state:global:", [["k", 2]]);
    await b.records.write("state:global:", [["k", 3]]);
    await meet();
    expect((await a.records.list("state:global:")).map(([, value]) => value).sort()).toEqual([2, 3]);
  });
});

test("a device that was long away takes the latest version, with no copy of its old one", async () => {
  const [a, b, hub] = [memoryStore(), memoryStore(), newHub()];
  for (let edit = 0; edit < 30; edit++) {
    await storeFiles(a).write("a.md", `edit ${edit}`);
    await hub.syncAll(a, ...(edit ? [] : [b]));
  }
  expect(await hub.sync(b)).toMatchObject({ received: 1, keptTwice: [] });
  expect(await filesIn(b)).toEqual({ "a.md": "edit 29" });
  expect(await dumpOf(hub.store)).not.toContain(btoa("edit 28"));
});

test("a database and a copy of its file keep both their changes", async () => {
  const [a, copy, hub] = [memoryStore(), memoryStore(), newHub()];
  await storeFiles(a).write("a.md", "old");
  await hub.sync(a);
  await restore(copy, await backup(a));
  await copy.records.write("victor.sync.device", await a.records.list("victor.sync.device"));
  await storeFiles(a).write("a.md", "original");
  for (const text of ["first", "copy"]) {
    await storeFiles(copy).write("a.md", text);
    await hub.sync(copy);
  }
  const { keptTwice, received } = await hub.sync(a);
  expect([keptTwice, received > 0]).toEqual([[{ name: "a.md", copy: expect.any(String) }], true]);
  expect(Object.values(await filesIn(a)).sort()).toEqual(["copy", "original"]);
});

test("a file that is written while a sync replaces it is not lost", async () => {
  const [a, b] = [memoryStore(), memoryStore()];
  await storeFiles(a).write("a.md", "old");
  await sync(a, b);
  await storeFiles(b).write("a.md", "theirs");
  let typing = true;
  const update = async (namespace, ...rest) => {
    if (typing && namespace === "files:default") await storeFiles(a).write("a.md", "typed meanwhile");
    typing &&= namespace !== "files:default";
    return a.records.update(namespace, ...rest);
  };
  await sync({ ...a, records: { ...a.records, update } }, b);
  expect(Object.values(await filesIn(b)).sort()).toEqual(["theirs", "typed meanwhile"]);
});
