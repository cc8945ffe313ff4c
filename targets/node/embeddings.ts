// `victor-edge/embeddings` on Node and Deno.
import { loadEncoder } from "../../src/embeddings/onnx/encoder.js";
import {
  type OnnxEmbedder,
  type OnnxOptions,
  onnxEmbedderOn,
} from "../../src/embeddings/onnx/onnx-embedder.js";
import { readModelFile } from "./models/embedder-files.js";

export * from "../../src/embeddings.js";

/** Makes embeddings in this process with an ONNX model. The first call downloads it if need be, and loads it. */
export function onnxEmbedder(options: OnnxOptions = {}): OnnxEmbedder {
  return onnxEmbedderOn(
    { read: readModelFile, start: (bytes, settings) => loadEncoder(bytes, settings) },
    options,
  );
}
