import type { OnnxHost } from "../../../src/embeddings/onnx/onnx-embedder.js";
import { fetchBytes, urlOf } from "../../../src/embeddings/onnx/source.js";

const CACHE = "victor-edge/models";

/** A model's file, from the browser's Cache Storage once it has been there. Where nothing can be kept, it is only fetched. */
export const readCached: OnnxHost["read"] = async (source, path, signal, onProgress) => {
  const url = new URL(urlOf(source, path), location.href).href;
  const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
  const kept = await cache?.match(url);
  if (kept) return new Uint8Array(await kept.arrayBuffer());
  const bytes = await fetchBytes(url, signal, onProgress);
  await cache?.put(url, new Response(bytes)).catch(() => {});
  return bytes;
};
