import { env, pipeline } from "@xenova/transformers";
import { onnxEmbedder } from "../../dist/src/embeddings.js";

/** Both get the same texts in the same order, and each way is timed by the best of three passes, taken in turn. */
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

  const inBatches = async (size) => {
    const vectors = [];
    for (let start = 0; start < texts.length; start += size) {
      vectors.push(
        ...(await extract(texts.slice(start, start + size), { pooling: "mean", normalize: true })).tolist(),
      );
    }
    return vectors;
  };
  const ways = {
    ours: () => embedder.embed(texts),
    "theirs, one by one": () => inBatches(1),
    "theirs, 32 at once": () => inBatches(32),
  };
  const [rates, vectors] = [{}, {}];
  for (let pass = 0; pass < 3; pass++) {
    for (const [name, way] of Object.entries(ways)) {
      const startedAt = performance.now();
      vectors[name] = await way();
      rates[name] = Math.max(rates[name] ?? 0, (1000 * texts.length) / (performance.now() - startedAt));
    }
  }
  const cosines = vectors["theirs, one by one"].map((theirs, row) =>
    theirs.reduce((sum, value, at) => sum + value * vectors.ours[row][at], 0),
  );
  return { ...rates, "least cosine": Math.min(...cosines) };
}
