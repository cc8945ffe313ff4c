import { expect, test } from "vitest";
import { newStore } from "../../core/journal/store.fixture.js";
import { idsOf, wordEmbedder } from "../embeddings.fixture.js";
import { openIndex } from "./search-index.js";

const paragraphs = (word, count) =>
  Array.from({ length: count }, (_, n) => `${word} ${n} ${"and so on ".repeat(4)}`).join("\n\n");
const chunkSize = 60;

test("only what changed is embedded, and what is gone is removed", async () => {
  const embedder = wordEmbedder();
  const index = await openIndex({ embedder });
  await index.add([{ id: "own", text: "added by hand" }]);
  const [a, b, c] = ["a", "b", "c"].map((id) => ({
    id,
    text: paragraphs(id, 3),
    metadata: { kind: "note" },
  }));
  expect(await index.sync([a, b, c], { chunkSize })).toMatchObject({ added: 3, chunks: 9 });

  embedder.texts.length = 0;
  const report = await index.sync([a, { ...b, text: "\n\nshorter" }, { id: "blank", text: " " }], {
    chunkSize,
  });
  expect(report).toEqual({ added: 0, updated: 1, unchanged: 2, removed: 1, chunks: 1 });
  expect(embedder.texts).toEqual(["shorter"]);
  expect(idsOf(await index.list()).sort()).toEqual(["a#1", "a#2", "a#3", "b#1", "own"]);
  expect(await index.search({ text: "shorter", k: 1 })).toMatchObject([
    { metadata: { kind: "note", document: "b", line: 3 } },
  ]);

  await index.sync([{ ...a, text: "" }], { chunkSize, keepOthers: true });
  expect(idsOf(await index.list()).sort()).toEqual(["b#1", "own"]);
});

test("an aborted sync goes on where it was, also within a document and after a restart", async () => {
  const [store, embedder, stop] = [await newStore(), wordEmbedder(), new AbortController()];
  const documents = [
    { id: "long", text: paragraphs("long", 150) },
    { id: "short", text: "short" },
  ];
  const first = (await openIndex({ store, embedder })).sync(documents, {
    chunkSize,
    signal: stop.signal,
    onProgress: () => stop.abort(),
  });
  await expect(first).rejects.toMatchObject({ name: "AbortError" });
  expect(embedder.texts).toHaveLength(64);

  const progress = [];
  const index = await openIndex({ store, embedder });
  await index.sync(documents, { chunkSize, onProgress: ({ done, total }) => progress.push(done / total) });
  expect([embedder.texts.length, index.size]).toEqual([151, 151]);
  expect(progress).toEqual([...progress].sort());
  expect(progress.at(-1)).toBe(1);
});

test("two documents of one id are refused, and nothing is removed", async () => {
  const index = await openIndex({ embedder: wordEmbedder() });
  await index.sync([{ id: "old", text: "old" }]);
  await expect(index.sync(Array(2).fill({ id: "a", text: "a" }))).rejects.toThrow(
    'Two documents have the id "a"',
  );
  expect(idsOf(await index.list())).toEqual(["old#1"]);
});

test("a chunk never replaces an entry that was added", async () => {
  const index = await openIndex({ embedder: wordEmbedder() });
  await index.add([{ id: "m#1", text: "tea" }]);
  await expect(index.sync([{ id: "m", text: "milk" }])).rejects.toThrow('would replace the entry "m#1"');
});
