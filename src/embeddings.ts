// `victor-edge/embeddings`. Node, Deno and browsers get it through their target, with an `onnxEmbedder` that caches.
export {
  type EndpointEmbedderOptions,
  ollamaEmbedder,
  openaiCompatibleEmbedder,
  workersAiEmbedder,
} from "./adapters/providers/embedders.js";
export type { Embedder, EmbedOptions, Prefixes, Reranker } from "./core/ports/embedder.js";
export { type Memory, type MemoryOptions, memory } from "./embeddings/memory.js";
export type { OnnxEngine } from "./embeddings/onnx/engine.js";
export { type OnnxEmbedder, type OnnxOptions, onnxEmbedder } from "./embeddings/onnx/onnx-embedder.js";
export type { OnnxModel, OnnxModelOptions } from "./embeddings/onnx/onnx-model.js";
export { type OnnxReranker, onnxReranker } from "./embeddings/onnx/onnx-reranker.js";
export type { ModelBytes } from "./embeddings/onnx/source.js";
export type { Comparison, Filter } from "./embeddings/search/filter.js";
export {
  deleteIndex,
  type Hit,
  type IndexEntry,
  type IndexOptions,
  openIndex,
  type SearchIndex,
  type SearchQuery,
} from "./embeddings/search/search-index.js";
export type { SyncDocument, SyncOptions, SyncReport } from "./embeddings/search/sync.js";
export { type SelectToolsOptions, selectTools } from "./embeddings/select-tools.js";
export {
  type FeatureExtractor,
  type TransformersOptions,
  transformersEmbedder,
} from "./embeddings/transformers.js";
