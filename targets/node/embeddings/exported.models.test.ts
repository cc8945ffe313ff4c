// The real reranker and multilingual embedder, compared with sentence-transformers. Run scripts/export-onnx.py first.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { describe, expect, onTestFinished, test } from "vitest";
import { pairTokens, textTokens } from "../../../src/embeddings/onnx/tokens.js";
import { leastCosine } from "../../suite/embedding.fixture.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { onnxEmbedder, onnxReranker } from "../embeddings.js";

const EXPORTED = process.env.EXPORTED_MODELS ?? join(homedir(), ".cache/victor-edge/exported");
const RERANKER = join(EXPORTED, "cross-encoder/ms-marco-MiniLM-L6-v2");
const EMBEDDER = join(EXPORTED, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2");

const json = (folder, name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

describe.runIf(THOROUGH)("the reranker", () => {
  test("has Python's ids and token types", () => {
    const tokenizer = new Tokenizer(json(RERANKER, "tokenizer.json"), {});
    for (const { query, text, input_ids, token_type_ids } of json(RERANKER, "reference.json"))
      expect(pairTokens(tokenizer, query, text, 512)).toEqual([
        { ids: input_ids[0], types: token_type_ids[0] },
      ]);
  });

  test.each([
    [{ file: "onnx/model.onnx" }, 0.001],
    [{ engine: "native" }, 0.5],
    [{ engine: "wasm" }, 0.5],
  ])("with %j has Python's logits to within %f", async (options, tolerance) => {
    const reranker = onnxReranker({ model: RERANKER, ...options });
    onTestFinished(reranker.close);
    for (const { query, text, logit } of json(RERANKER, "reference.json")) {
      const [score] = await reranker.score(query, [text]);
      expect(Math.abs(Math.log(score / (1 - score)) - logit)).toBeLessThan(tolerance);
    }
  });
});

describe.runIf(THOROUGH)("the multilingual embedder", () => {
  test("has Python's ids", () => {
    const tokenizer = new Tokenizer(json(EMBEDDER, "tokenizer.json"), {});
    for (const { text, ids } of json(EMBEDDER, "reference.json"))
      expect(textTokens(tokenizer, text, 128)).toEqual({ ids });
  });

  test.each([
    [{ file: "onnx/model.onnx" }, 0.9999],
    [{ engine: "native" }, 0.98],
    [{ engine: "wasm" }, 0.98],
  ])("with %j has Python's vectors to a cosine of %f", async (options, least) => {
    const reference = json(EMBEDDER, "reference.json");
    const embedder = onnxEmbedder({ model: EMBEDDER, ...options });
    onTestFinished(embedder.close);
    const vectors = await embedder.embed(reference.map(({ text }) => text));
    expect(
      leastCosine(
        vectors,
        reference.map(({ vector }) => vector),
      ),
    ).toBeGreaterThan(least);
  });
});
