// `victor-edge/embeddings` in a browser.
import type { Encoder } from "../../src/embeddings/onnx/encoder.js";
import type { EngineSettings } from "../../src/embeddings/onnx/engine.js";
import {
  type OnnxEmbedder,
  type OnnxOptions,
  onnxEmbedderOn,
} from "../../src/embeddings/onnx/onnx-embedder.js";
import type { OnnxHost, OnnxModelOptions } from "../../src/embeddings/onnx/onnx-model.js";
import { type OnnxReranker, onnxRerankerOn } from "../../src/embeddings/onnx/onnx-reranker.js";
import type { ModelBytes } from "../../src/embeddings/onnx/source.js";
import { isCached, readCached } from "./embeddings/cached-files.js";
import { encoderIn } from "./embeddings/worker-encoder.js";

export * from "../../src/embeddings.js";

const host: OnnxHost = { read: readCached, isKept: isCached, start };

/** Makes embeddings in a Web Worker with an ONNX model. The first call downloads it if need be, and loads it. */
export function onnxEmbedder(options: OnnxOptions = {}): OnnxEmbedder {
  return onnxEmbedderOn(host, options);
}

/** Scores texts against a query in a Web Worker, with an ONNX cross-encoder. The first call downloads it if need be, and loads it. */
export function onnxReranker(options: OnnxModelOptions = {}): OnnxReranker {
  return onnxRerankerOn(host, options);
}

function start(
  bytes: ModelBytes,
  settings: EngineSettings,
  { workerURL }: OnnxModelOptions,
): Promise<Encoder> {
  // Bundlers look for exactly the second form.
  const worker = workerURL
    ? new Worker(workerURL, { type: "module" })
    : new Worker(new URL("./embed-worker.js", import.meta.url), { type: "module" });
  // A relative URL is meant from the page, and the worker's script may be elsewhere.
  const wasm = typeof settings.wasm === "string" ? new URL(settings.wasm, location.href).href : settings.wasm;
  return encoderIn(worker, bytes, { ...settings, wasm });
}
