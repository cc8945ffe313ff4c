import { expect, test } from "vitest";
import { ollamaEmbedder, openaiCompatibleEmbedder, workersAiEmbedder } from "./embedders.js";
import { mockFetch } from "./wire.fixture.js";

const baseURL = "http://server.test/v1";
const lengths = (texts) => texts.map(({ length }) => [length]);

test.each([
  [ollamaEmbedder, "/api/embed", ({ input }) => ({ embeddings: lengths(input) })],
  [
    openaiCompatibleEmbedder,
    "/v1/embeddings",
    ({ input }) => ({
      data: lengths(input)
        .map((embedding, index) => ({ index, embedding }))
        .reverse(),
    }),
  ],
  [workersAiEmbedder, "/v1/run/m", ({ text }) => ({ result: { data: lengths(text) } })],
])("texts go in batches, cut and never empty, and come back in order (%#)", async (make, path, answer) => {
  const fetch = mockFetch((_, body) => Response.json(answer(body)));
  const embedder = make("m", {
    baseURL,
    ...(make === workersAiEmbedder && { accountId: "a" }),
    fetch,
    batchSize: 2,
    maxChars: 5,
    prefixes: { query: "q:" },
  });
  const vectors = await embedder.embed(["abc", "", "four😀 and more"]);
  expect(vectors).toEqual([3, 1, 4].map((length) => Float32Array.of(length)));
  expect(await embedder.embed(["a"], { purpose: "query" })).toEqual([Float32Array.of(3)]);
  expect(fetch.requests.map(({ url }) => url)).toEqual(Array(3).fill(`http://server.test${path}`));
});

test("the window is a fifth of maxChars, and one that is given is not cut short", async () => {
  const windows = [{}, { maxChars: 1000 }, { maxTokens: 256 }];
  expect(windows.map((options) => ollamaEmbedder("m", options).maxTokens)).toEqual([1600, 200, 256]);
  expect(() => ollamaEmbedder("m", { maxTokens: 0 })).toThrow("maxTokens");
  const fetch = mockFetch((_, { input }) => Response.json({ embeddings: lengths(input) }));
  const wide = ollamaEmbedder("m", { fetch, maxTokens: 4000 });
  expect(await wide.embed(["a".repeat(30_000)])).toEqual([Float32Array.of(20_000)]);
});

test("Workers AI is reached through its binding", async () => {
  const binding = { run: async (model, { text }) => ({ data: text.map(() => [model.length]) }) };
  expect(await workersAiEmbedder("@cf/m", { binding }).embed(["a"])).toEqual([Float32Array.of(5)]);
});

test("an answer with too few vectors, and a model that is not pulled, say so", async () => {
  const answering = (response) => ollamaEmbedder("m", { fetch: async () => response }).embed(["a"]);
  await expect(answering(Response.json({ embeddings: [] }))).rejects.toMatchObject({
    code: "embedder_failed",
  });
  await expect(answering(Response.json({ error: "model 'm' not found" }, { status: 404 }))).rejects.toThrow(
    "ollama pull m",
  );
});
