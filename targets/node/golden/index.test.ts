import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openIndex } from "../../../src/embeddings.js";
import { memoryStore } from "../../../src/index.js";

test("an index of format 2 has its headings, and the passages of its long texts", async () => {
  const lines = readFileSync(new URL("format-2/index.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n");
  const store = memoryStore();
  await store.records.write(
    "victor.index:default",
    lines.map((line) => JSON.parse(line)),
  );
  const index = await openIndex({ store });
  expect(index.size).toBe(2);
  // Only the last passage has a vector that points this way.
  expect(await index.search({ vector: [1, 9], k: 1 })).toMatchObject([
    { id: "minutes.md#1", heading: "minutes.md", score: expect.closeTo(1, 2) },
  ]);
});
