// `victor-edge/embeddings` on Node and Deno.
import {
  type OnnxEmbedder,
  type OnnxOptions,
  onnxEmbedderOn,
} from "../../src/embeddings/onnx/onnx-embedder.js";
import type { OnnxModelOptions } from "../../src/embeddings/onnx/onnx-model.js";
import { type OnnxReranker, onnxRerankerOn } from "../../src/embeddings/onnx/onnx-reranker.js";
import { nodeHost } from "./embeddings/host.js";

export * from "../../src/embeddings.js";

/** Makes embeddings in this process with an ONNX model. The first call downloads it if need be, and loads it. */
export function onnxEmbedder(options: OnnxOptions = {}): OnnxEmbedder {
  return onnxEmbedderOn(nodeHost(), options);
}

/** Scores texts against a query in this process, with an ONNX cross-encoder. The first call downloads it if need be, and loads it. */
export function onnxReranker(options: OnnxModelOptions = {}): OnnxReranker {
  return onnxRerankerOn(nodeHost(), options);
}
