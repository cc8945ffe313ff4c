// Prints the speeds of our embedder and of bare onnxruntime-node. Its arguments are a model's folder and a JSON file of texts.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { argv } from "node:process";
import { Tokenizer } from "@huggingface/tokenizers";
import { onnxEmbedder } from "../../dist/targets/node/embeddings.js";
import { leastCosine, takeTurns } from "./take-turns.mjs";

const SLICE = 32;
/** An engine's threads spin for a while after their work, which would slow the next way. */
const PAUSE_MS = 100;

const json = (path) => JSON.parse(readFileSync(path, "utf8"));
const [folder, texts] = [argv[2], json(argv[3])];
const embedder = onnxEmbedder({ model: folder, engine: "native" });
// This also switches the engine's telemetry off.
await embedder.load();
const { InferenceSession, Tensor } = createRequire(import.meta.url)("onnxruntime-node");
const tokenizer = new Tokenizer(json(`${folder}/tokenizer.json`), {});

/** Tokenises, and runs texts of like length together. It does not pool, so it does less than ours. */
const bare = (session, size) => async (slice) => {
  const all = slice
    .map((text) => tokenizer.encode(text).ids.slice(0, 512))
    .sort((a, b) => a.length - b.length);
  for (let start = 0; start < all.length; start += size) {
    const batch = all.slice(start, start + size);
    const width = batch.at(-1).length;
    const [ids, mask, types] = [0, 1, 2].map(() => new BigInt64Array(batch.length * width));
    for (const [row, tokens] of batch.entries()) {
      ids.set(tokens.map(BigInt), row * width);
      mask.fill(1n, row * width, row * width + tokens.length);
    }
    const tensor = (values) => new Tensor("int64", values, [batch.length, width]);
    await session.run({
      input_ids: tensor(ids),
      attention_mask: tensor(mask),
      token_type_ids: tensor(types),
    });
  }
  return [];
};

const ways = { ours: (slice) => embedder.embed(slice) };
// With 0, the engine chooses.
for (const intraOpNumThreads of [0, availableParallelism()]) {
  const session = await InferenceSession.create(`${folder}/onnx/model_quantized.onnx`, { intraOpNumThreads });
  for (const size of [1, 8, 32]) ways[`${size} at once, ${intraOpNumThreads} threads`] = bare(session, size);
}
const { rates, vectors } = await takeTurns(ways, texts, SLICE, PAUSE_MS);
const best = (pattern) =>
  Math.max(...Object.keys(rates).flatMap((name) => (pattern.test(name) ? rates[name] : [])));
console.log(
  JSON.stringify({
    ours: rates.ours,
    "theirs, one by one": best(/^1 /),
    "theirs, in batches": best(/^(8|32) /),
    "least cosine": leastCosine(
      vectors.ours,
      await onnxEmbedder({ model: folder, engine: "wasm" }).embed(texts),
    ),
  }),
);
