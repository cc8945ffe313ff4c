// `victor-edge/embeddings` in a browser.
import type { Encoder, EncoderSettings } from "../../src/embeddings/onnx/encoder.js";
import {
  type OnnxEmbedder,
  type OnnxOptions,
  onnxEmbedderOn,
} from "../../src/embeddings/onnx/onnx-embedder.js";
import type { ModelBytes } from "../../src/embeddings/onnx/source.js";
import { readCached } from "./embeddings/cached-files.js";
import { encoderIn } from "./embeddings/worker-encoder.js";

export * from "../../src/embeddings.js";

/** Makes embeddings in a Web Worker with an ONNX model. The first call downloads it if need be, and loads it. */
export function onnxEmbedder(options: OnnxOptions = {}): OnnxEmbedder {
  return onnxEmbedderOn({ read: readCached, start }, options);
}

function start(bytes: ModelBytes, settings: EncoderSettings, { workerURL }: OnnxOptions): Promise<Encoder> {
  // Bundlers look for exactly the second form.
  const worker = workerURL
    ? new Worker(workerURL, { type: "module" })
    : new Worker(new URL("./embed-worker.js", import.meta.url), { type: "module" });
  // A relative URL is meant from the page, and the worker's script may be elsewhere.
  const wasm = typeof settings.wasm === "string" ? new URL(settings.wasm, location.href).href : settings.wasm;
  return encoderIn(worker, bytes, { ...settings, wasm });
}
