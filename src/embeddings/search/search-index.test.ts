import { describe, expect, test } from "vitest";
import { newStore } from "../../core/journal/store.fixture.js";
import { seeded } from "../../core/random.fixture.js";
import { idsOf, vectorsFrom, wordEmbedder } from "../embeddings.fixture.js";
import { deleteIndex, openIndex } from "./search-index.js";

const NOTES = [
  { id: "tea", text: "Green tea steeps for two minutes", metadata: { year: 2024, tags: ["drink"] } },
  { id: "café", text: "The CAFÉ opens at nine", metadata: { year: 2025, tags: ["drink", "place"] } },
  { id: "tokyo", text: "東京は日本の首都です", metadata: { year: "2025" } },
  { id: "code", text: "function parseConfigFile() {}" },
  { id: "empty", text: "" },
];

async function notes(options = {}) {
  const index = await openIndex({ embedder: wordEmbedder(), ...options });
  await index.add(NOTES);
  return index;
}

describe("search", () => {
  test("gives the text and metadata, and replaces by id", async () => {
    const index = await notes();
    expect(await index.search({ text: "green tea", k: 1 })).toEqual([
      { ...NOTES[0], score: expect.any(Number) },
    ]);
    await index.search({ text: "tea", mode: "keyword" });
    await index.add([{ id: "tea", text: "Black coffee" }]);
    expect(index.size).toBe(5);
    expect(await index.search({ text: "tea", mode: "keyword" })).toEqual([]);
    expect(idsOf(await index.search({ text: "coffee", mode: "keyword" }))).toEqual(["tea"]);
  });

  test.each([
    ["cafe", ["café"]],
    ["首都", ["tokyo"]],
    ["config", ["code"]],
    ["parseconfigfile", ["code"]],
    ['"tea" AND NOT (x* OR ^y:', ["tea"]],
    ["constructor __proto__", []],
    ["", []],
  ])("by the words of %j", async (text, ids) => {
    expect(idsOf(await (await notes()).search({ text, mode: "keyword" }))).toEqual(ids);
  });

  test("hybrid puts first what both rankings have", async () => {
    const index = await openIndex({ dimensions: 2 });
    await index.add([
      { id: "near", vector: [1, 0], text: "other" },
      { id: "both", vector: [1, 0.2], text: "error E42" },
      { id: "far", vector: [-1, 0], text: "nothing" },
    ]);
    expect(idsOf(await index.search({ vector: [1, 0], text: "e42", mode: "hybrid" }))).toEqual([
      "both",
      "near",
      "far",
    ]);
  });

  test.each([
    [{ year: 2025 }, ["café"]],
    [{ year: { gte: 2024, lt: 2025 } }, ["tea"]],
    [{ tags: "drink", year: { not: 2024 } }, ["café"]],
    [{ year: { in: [2024, "2025"] } }, ["tea", "tokyo"]],
    [({ year }) => !year, ["code", "empty"]],
  ])("under the filter %j", async (filter, ids) => {
    const index = await notes();
    for (const mode of ["vector", "hybrid"])
      expect(idsOf(await index.search({ text: "a", mode, filter })).sort()).toEqual(ids);
    expect(idsOf(await index.list(filter))).toEqual(ids);
  });

  test.each([
    [{ owner: undefined }],
    [{ year: { $gt: 1 } }],
    [{ tags: ["a"] }],
    [{ year: { in: 1 } }],
    [{ year: {} }],
    ["year = 1"],
  ])("a filter that cannot be read is refused (%j)", async (filter) => {
    await expect((await notes()).search({ text: "a", filter })).rejects.toMatchObject({
      code: "invalid_argument",
    });
  });
});

describe("bad input", () => {
  test.each([
    [[1, 2], "wrong_dimensions", /"bad" has 2 dimensions, and the index has 3/],
    [[1, Number.NaN, 0], "invalid_vector", /"bad" has NaN at 1/],
    [[1, "2", 0], "invalid_vector", /string at 1/],
    [[0, 0, 0], "invalid_vector", /"bad" is all zeros/],
  ])("the vector %j is refused by name, and its batch changes nothing", async (vector, code, message) => {
    const store = await newStore();
    const index = await openIndex({ dimensions: 3, store });
    await index.add([{ id: "kept", vector: [1, 0, 0] }]);
    const adding = index.add([
      { id: "kept", vector: [0, 1, 0] },
      { id: "bad", vector },
    ]);
    await expect(adding).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    await expect(index.search({ vector })).rejects.toMatchObject({ code });
    for (const opened of [index, await openIndex({ store })]) {
      expect(await opened.search({ vector: [1, 0, 0] })).toMatchObject([
        { id: "kept", score: expect.closeTo(1) },
      ]);
    }
  });

  test("vectors of any length are directions", async () => {
    const index = await openIndex({ dimensions: 2 });
    await index.add([
      { id: "tiny", vector: [1e-320, 0] },
      { id: "huge", vector: [0, 1e308] },
    ]);
    expect(await index.search({ vector: [1e300, 1e300] })).toMatchObject(
      Array(2).fill({ score: expect.closeTo(Math.SQRT1_2) }),
    );
  });

  test("another embedder's index is refused, until it is deleted", async () => {
    const store = await newStore();
    await notes({ store });
    const other = { store, embedder: wordEmbedder("other") };
    await expect(openIndex(other)).rejects.toMatchObject({
      code: "embedder_mismatch",
      message: expect.stringMatching(/"words", not "other"/),
    });
    await expect(openIndex({ store, dimensions: 3 })).rejects.toMatchObject({ code: "wrong_dimensions" });
    expect((await openIndex({ ...other, name: "second" })).size).toBe(0);
    await deleteIndex({ store });
    expect((await openIndex(other)).size).toBe(0);
  });

  test("an index of a newer format is refused", async () => {
    const store = await newStore();
    await store.records.write("victor.index:default", [["stamp", { v: 2 }]]);
    await expect(openIndex({ store })).rejects.toMatchObject({ code: "unsupported_format" });
  });
});

describe("on a store", () => {
  test.each([false, true])("it opens as it was left (exact: %s)", async (exact) => {
    const store = await newStore();
    const index = await notes({ store, exact });
    await index.add([
      { id: "long", text: "word \ud83d\0 ".repeat(60_000) },
      { id: "after", text: "tea" },
    ]);
    await index.remove(["code", "absent"]);
    const again = await openIndex({ store, embedder: wordEmbedder() });
    const query = { text: "tea at nine", mode: "hybrid" };
    expect(again.size).toBe(6);
    expect(await again.search(query)).toEqual(await index.search(query));
  });

  test("writers at once, and a reader that falls behind a rewrite, all come to the same contents", async () => {
    const store = await newStore();
    const open = () => openIndex({ store, dimensions: 8 });
    const [writers, idle] = [[await open(), await open()], await open()];
    const [random, next] = [seeded(5), vectorsFrom(5, { dimensions: 8 })];
    const expected = new Map();
    const change = async (writer, own, round) => {
      const ids = Array.from({ length: 150 }, () => `${own}:${random.below(60)}`);
      const gone = ids.slice(0, 20);
      await writer.add(ids.map((id) => ({ id, vector: next(), text: `${round}` })));
      await writer.remove(gone);
      for (const id of ids) gone.includes(id) ? expected.delete(id) : expected.set(id, `${round}`);
    };
    for (let round = 0; round < 8; round++) {
      await Promise.all(writers.map((writer, own) => change(writer, own, round)));
      if (!round) await idle.list();
    }

    for (const index of [...writers, idle, await open()]) {
      expect(new Map((await index.list()).map(({ id, text }) => [id, text]))).toEqual(expected);
    }
    expect((await store.records.list("victor.index:default", { prefix: "batch:" })).length).toBeLessThan(28);
  });
});

test('with the embedder "none", text is stored and found by its words', async () => {
  const options = { embedder: "none", store: await newStore() };
  await (await openIndex(options)).sync([
    { id: "a", text: "The ferry leaves at nine." },
    { id: "b", text: "The bus is late." },
  ]);
  const index = await openIndex(options);
  expect(await index.search({ text: "ferry" })).toMatchObject([{ text: "The ferry leaves at nine." }]);
  await expect(index.search({ text: "boat", mode: "hybrid" })).rejects.toThrow("needs an embedder");
});
