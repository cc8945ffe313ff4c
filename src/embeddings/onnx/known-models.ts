export const DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2";
export const DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9";
export const DEFAULT_WEIGHTS = "onnx/model_quantized.onnx";
export const DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2";

/**
 * Despite its name, it runs on every CPU and in WebAssembly. The `qint8` files beside it have signed
 * weights, whose sums can overflow on an x86 CPU that lacks VNNI.
 */
const UNSIGNED_WEIGHTS = "onnx/model_quint8_avx2.onnx";

/** What Transformers.js and sentence-transformers call a model's file, with the one that is preferred first. */
export const USUAL_WEIGHTS = [DEFAULT_WEIGHTS, UNSIGNED_WEIGHTS, "onnx/model.onnx"];

/** By repository. Each name has a slash, so none is a member of every object. */
export const KNOWN_REPOSITORIES: Record<string, { file: string; revision?: string }> = {
  [DEFAULT_MODEL]: { file: DEFAULT_WEIGHTS, revision: DEFAULT_REVISION },
  [DEFAULT_RERANKER]: { file: UNSIGNED_WEIGHTS, revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a" },
  "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": { file: UNSIGNED_WEIGHTS },
};

/** How many tokens a model reads, by the last part of its name, so that a copy in a folder reads as many. */
export const windowOf = (name: string | undefined) =>
  name === "paraphrase-multilingual-MiniLM-L12-v2" ? 128 : 512;
