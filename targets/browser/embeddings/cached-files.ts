import type { ModelFiles } from "../../../src/embeddings/onnx/model-files.js";
import { fetchBytes, type Place, urlOf } from "../../../src/embeddings/onnx/source.js";

const CACHE = "victor-edge/models";

const openCache = () => globalThis.caches?.open(CACHE).catch(() => undefined);
const addressOf = (place: Place, path: string) => new URL(urlOf(place, path), location.href).href;

export const isCached: ModelFiles["isKept"] = async (place, path) =>
  Boolean((await (await openCache())?.keys(addressOf(place, path)))?.length);

/** A model's file, from the browser's Cache Storage once it has been there. Where nothing can be kept, it is only fetched. */
export const readCached: ModelFiles["read"] = async (source, path, signal, onProgress) => {
  const url = addressOf(source, path);
  const cache = await openCache();
  const kept = await cache?.match(url);
  if (kept) return new Uint8Array(await kept.arrayBuffer());
  const bytes = await fetchBytes(url, signal, onProgress);
  await cache?.put(url, new Response(bytes)).catch(() => {});
  return bytes;
};
