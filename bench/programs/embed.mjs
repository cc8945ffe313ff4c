import { env, pipeline } from "@xenova/transformers";
import { onnxEmbedder } from "../../dist/src/embeddings.js";

const SLICE = 8;

/** The ways take turns on each few texts, and the best of three counts, since a shared machine changes its pace within seconds. */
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
  const [ms, vectors] = [{}, {}];
  for (let start = 0; start < texts.length; start += SLICE) {
    const best = {};
    for (let pass = 0; pass < 3; pass++) {
      for (const [name, way] of Object.entries(ways)) {
        const startedAt = performance.now();
        const made = await way(texts.slice(start, start + SLICE));
        best[name] = Math.min(best[name] ?? Infinity, performance.now() - startedAt);
        if (!pass) vectors[name] = [...(vectors[name] ?? []), ...made];
      }
    }
    for (const name in ways) ms[name] = (ms[name] ?? 0) + best[name];
  }
  const rates = Object.fromEntries(
    Object.entries(ms).map(([name, total]) => [name, (1000 * texts.length) / total]),
  );
  const cosines = vectors["theirs, one by one"].map((vector, row) =>
    vector.reduce((sum, value, at) => sum + value * vectors.ours[row][at], 0),
  );
  return { ...rates, "least cosine": Math.min(...cosines) };
}
