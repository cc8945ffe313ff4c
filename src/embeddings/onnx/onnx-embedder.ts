import { invalidArgument } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import { checkTexts, type Embedder, type Prefixes, withPrefix } from "../../core/ports/embedder.js";
import { DEFAULT_MODEL } from "./known-models.js";
import {
  lazyModel,
  MODEL_OPTIONS,
  type OnnxHost,
  type OnnxModel,
  type OnnxModelOptions,
  plainHost,
} from "./onnx-model.js";

/** Says which model `onnxEmbedder()` runs, and how its output is read. All have defaults. */
export interface OnnxOptions extends OnnxModelOptions {
  /**
   * The embedder's id, which an index remembers. The default is the last part of the model's name. A model
   * that is given as bytes needs one.
   */
  id?: string;
  /**
   * How the vectors of a text's tokens become one, which must fit the model. The default is `mean`, and BGE
   * models take `cls`.
   */
  pooling?: "mean" | "cls";
  /** The words to put before each query and each document, for a model that expects them. */
  prefixes?: Prefixes;
}

/**
 * The embedder that `onnxEmbedder()` returns. It runs on this device, and can be loaded ahead of its first
 * use.
 */
export interface OnnxEmbedder extends Embedder, OnnxModel {
  readonly maxTokens: number;
  close(): Promise<void>;
}

/** Makes embeddings on this device with an ONNX model. The first call loads it. */
export function onnxEmbedder(options: OnnxOptions = {}): OnnxEmbedder {
  return onnxEmbedderOn(plainHost, options);
}

export function onnxEmbedderOn(host: OnnxHost, options: OnnxOptions): OnnxEmbedder {
  checkOptions("onnxEmbedder()", options, [...MODEL_OPTIONS, "id", "pooling", "prefixes"]);
  const { pooling = "mean", prefixes } = options;
  checkOptions("prefixes", prefixes, ["query", "document"]);
  if (pooling !== "mean" && pooling !== "cls")
    throw invalidArgument(`pooling is "mean" or "cls", not "${pooling}".`);
  const { name, maxTokens, encode, lifetime } = lazyModel(host, options, DEFAULT_MODEL);
  const id = options.id ?? (name && (pooling === "mean" ? name : `${name}:${pooling}`));
  if (!id)
    throw invalidArgument(
      'Give the embedder an `id`, such as "all-MiniLM-L6-v2". Indexes are stamped with it.',
    );

  return {
    id,
    local: true,
    maxTokens,
    ...lifetime,
    async embed(texts, { signal, purpose } = {}) {
      checkTexts(texts);
      return encode({ texts: withPrefix(texts, prefixes, purpose), maxTokens, pooling }, signal);
    },
  };
}
