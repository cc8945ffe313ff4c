import { expect, test } from "vitest";
import { idsOf, plainSearch, vectorsFrom } from "../embeddings.fixture.js";
import { openIndex } from "./search-index.js";

async function filled(count, shape, options = {}) {
  const next = vectorsFrom(count, shape);
  const entries = Array.from({ length: count }, (_, n) => ({ id: `${n}`, vector: next(), metadata: { n } }));
  const index = await openIndex({ dimensions: shape.dimensions, ...options });
  await index.add(entries);
  return { index, entries, next };
}

async function recallOf({ index, next }, entries, filter?) {
  let found = 0;
  for (let query = 0; query < 10; query++) {
    const vector = next();
    const wanted = idsOf(plainSearch(entries, vector, 10));
    found += idsOf(await index.search({ vector, filter })).filter((id) => wanted.includes(id)).length;
  }
  return found / 100;
}

test.each([1, 3, 16, 100, 384])("the kernel's scores are cosines, in %d dimensions", async (dimensions) => {
  for (const [exact, tolerance] of [
    [true, 1e-5],
    [false, 0.01],
  ]) {
    const { index, entries, next } = await filled(70, { dimensions }, { exact });
    const vector = next();
    const scores = new Map((await index.search({ vector, k: 100 })).map(({ id, score }) => [id, score]));
    expect(scores.size).toBe(70);
    for (const { id, score } of plainSearch(entries, vector, 70))
      expect(Math.abs(scores.get(id) - score)).toBeLessThan(tolerance);
  }
});

test("an exact index gives the plain search's order, across segments", async () => {
  const { index, entries, next } = await filled(8300, { dimensions: 40 }, { exact: true });
  const vector = next();
  expect(idsOf(await index.search({ vector, k: 20 }))).toEqual(idsOf(plainSearch(entries, vector, 20)));
});

test.each([
  ["in clusters", { dimensions: 100, clusters: 30 }],
  ["with no structure", { dimensions: 96 }],
  ["all to one side", { dimensions: 96, clusters: 30, offset: 1 }],
])("choosing rows by their bits finds nearly all of the nearest, among vectors %s", async (_, shape) => {
  const made = await filled(9000, shape);
  expect(await recallOf(made, made.entries)).toBeGreaterThanOrEqual(0.95);
});

test("filters, removals and replacements hold when rows are chosen by their bits", async () => {
  const made = await filled(9000, { dimensions: 64, clusters: 20 });
  const { index, entries, next } = made;
  expect(await recallOf(made, entries.slice(8995), { n: { gte: 8995 } })).toBe(0.5);
  expect(await recallOf(made, entries.slice(0, 900), { n: { lt: 900 } })).toBeGreaterThanOrEqual(0.95);

  const vector = next();
  const [first, ...others] = idsOf(await index.search({ vector, k: 3 }));
  await index.remove([first]);
  await index.add([{ id: "8999", vector }]);
  expect(idsOf(await index.search({ vector, k: 3 }))).toEqual(["8999", ...others]);
  expect(await index.search({ vector, k: 10_000 })).toHaveLength(8999);
});

test("more equal rows than the kernel lists at once are all reached", async () => {
  const vector = vectorsFrom(1, { dimensions: 48 })();
  const index = await openIndex({ dimensions: 48 });
  await index.add(Array.from({ length: 25_000 }, (_, n) => ({ id: `${n}`, vector })));
  const hits = await index.search({ vector, filter: (_, id) => id === "0" || id === "24999" });
  expect(idsOf(hits)).toEqual(["0", "24999"]);
});
