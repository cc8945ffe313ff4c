import { env, pipeline } from "@xenova/transformers";
import { onnxEmbedder } from "../../dist/src/embeddings.js";
import { leastCosine, takeTurns } from "./take-turns.mjs";

const SLICE = 8;

export async function compare(site) {
  const texts = await (await fetch(`${site}/texts.json`)).json();
  const wasm = new Uint8Array(await (await fetch(`${site}/engine.wasm`)).arrayBuffer());
  const embedder = onnxEmbedder({ model: `${site}/model`, wasm });
  Object.assign(env, {
    allowLocalModels: false,
    useBrowserCache: false,
    remoteHost: site,
    remotePathTemplate: "{model}",
  });
  await embedder.load();
  const extract = await pipeline("feature-extraction", "model");

  const theirs = async (batch) => (await extract(batch, { pooling: "mean", normalize: true })).tolist();
  const ways = {
    ours: (slice) => embedder.embed(slice),
    async "theirs, one by one"(slice) {
      const vectors = [];
      for (const text of slice) vectors.push(...(await theirs([text])));
      return vectors;
    },
    "theirs, in batches": theirs,
  };
  const { rates, vectors } = await takeTurns(ways, texts, SLICE);
  return { ...rates, "least cosine": leastCosine(vectors.ours, vectors["theirs, one by one"]) };
}
