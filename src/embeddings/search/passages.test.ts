import { expect, test } from "vitest";
import { newStore } from "../../core/journal/store.fixture.js";
import { idsOf, wordEmbedder } from "../embeddings.fixture.js";
import { openIndex } from "./search-index.js";

/** Reads only the first 40 words of a text, as a model reads only its window. */
function shortSighted() {
  const { embed, texts } = wordEmbedder();
  return {
    id: "short",
    maxTokens: 40,
    texts,
    embed: (batch) => embed(batch.map((text) => text.split(" ").slice(0, 40).join(" "))),
  };
}
const long = (end, sentences = 40) => `${"We met and spoke. ".repeat(sentences)}${end}`;

test("text beyond the embedder's window is found, and its entry counts once", async () => {
  const [store, embedder] = [await newStore(), shortSighted()];
  const writer = await openIndex({ store, embedder });
  await writer.add([
    { id: "long", text: long("Zebra crossing paint."), metadata: { kind: "minutes" } },
    { id: "short", text: "A zebra is an animal that lives on open grass in Africa." },
  ]);
  for (const index of [writer, await openIndex({ store, embedder })]) {
    for (const mode of ["vector", "hybrid"])
      expect(idsOf(await index.search({ text: "zebra crossing paint", mode, k: 2 }))).toEqual([
        "long",
        "short",
      ]);
    expect(idsOf(await index.search({ text: "zebra", filter: { kind: "minutes" } }))).toEqual(["long"]);
    expect([index.size, idsOf(await index.list()).sort()]).toEqual([2, ["long", "short"]]);
  }
});

test("the passages of an entry go when it is replaced or removed, in the store too", async () => {
  const [store, embedder] = [await newStore(), shortSighted()];
  const index = await openIndex({ store, embedder });
  await index.add([{ id: "a", text: long("Zebra crossing paint.") }]);
  await index.add([{ id: "a", text: long("Nothing more.", 12) }]);
  for (const own of [index, await openIndex({ store, embedder })])
    expect((await own.search({ text: "zebra crossing paint" }))[0].score).toBeLessThan(0.1);

  await index.remove(["a"]);
  expect([index.size, await index.search({ text: "we met" })]).toEqual([0, []]);
  expect(JSON.stringify(await store.records.list("victor.index:default"))).not.toContain("passage");
});

test("a chunk is embedded and found with its title and headings, and only a changed chunk is embedded again", async () => {
  const embedder = wordEmbedder();
  const index = await openIndex({ embedder });
  const sections = [
    "## Linux\n\nRun the script.",
    "## Windows\n\nRun the installer.\n\nThen restart the machine once, and wait.",
  ];
  await index.sync([{ id: "1", title: "Printer", text: sections.join("\n\n") }], { chunkSize: 50 });
  for (const mode of ["vector", "keyword"])
    expect(await index.search({ text: "printer windows restart", mode, k: 1 })).toMatchObject([
      { text: "Then restart the machine once, and wait.", heading: "Printer > Windows" },
    ]);

  embedder.texts.length = 0;
  const text = ["## Mac\n\nDrag it.", ...sections].join("\n\n");
  expect(await index.sync([{ id: "1", title: "Printer", text }], { chunkSize: 50 })).toMatchObject({
    updated: 1,
    chunks: 1,
  });
  expect(embedder.texts).toEqual(["Printer\n\n## Mac\n\nDrag it."]);
  expect(await index.search({ text: "linux script", k: 1 })).toMatchObject([
    { id: "1#2", metadata: { line: 5 } },
  ]);
});

test("a reranker reads more entries than are asked for, and its order and scores count", async () => {
  const index = await openIndex({ embedder: "none" });
  await index.add(
    Array.from({ length: 30 }, (_, n) => ({ id: `${n}`, text: `tea ${"and milk ".repeat(n)}` })),
  );
  const rerank = { score: async (_, texts) => texts.map((text) => text.length / 1000) };
  expect(await index.search({ text: "tea", k: 2, rerank })).toMatchObject([
    { id: "19", score: 0.175 },
    { id: "18" },
  ]);
  await expect(index.search({ text: "tea", rerank: { score: async () => [] } })).rejects.toMatchObject({
    code: "embedder_failed",
  });
  await expect(index.search({ text: "tea", rerank: true })).rejects.toMatchObject({
    code: "invalid_argument",
  });
});
