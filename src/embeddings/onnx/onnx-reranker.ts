import { invalidArgument } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { Reranker } from "../../core/ports/embedder.js";
import { DEFAULT_RERANKER } from "./known-models.js";
import {
  lazyModel,
  MODEL_OPTIONS,
  type OnnxHost,
  type OnnxModel,
  type OnnxModelOptions,
  plainHost,
} from "./onnx-model.js";

/** A reranker that runs on this device. A long text gets the score of the best of its first eight passages. */
export interface OnnxReranker extends Reranker, OnnxModel {
  close(): Promise<void>;
}

/** Scores texts against a query on this device, with an ONNX cross-encoder. The first call loads it. */
export function onnxReranker(options: OnnxModelOptions = {}): OnnxReranker {
  return onnxRerankerOn(plainHost, options);
}

const sigmoid = (logit: number) => 1 / (1 + Math.exp(-logit));

export function onnxRerankerOn(host: OnnxHost, options: OnnxModelOptions): OnnxReranker {
  checkOptions("onnxReranker()", options, MODEL_OPTIONS);
  const { maxTokens, encode, lifetime } = lazyModel(host, options, DEFAULT_RERANKER);
  return {
    local: true,
    ...lifetime,
    async score(query, texts, { signal } = {}) {
      if (!Array.isArray(texts) || [query, ...texts].some((text) => typeof text !== "string"))
        throw invalidArgument("score takes a query and a list of strings.");
      const logits = await encode({ query, texts: [...texts], maxTokens }, signal);
      return logits.map((passages) => sigmoid(Math.max(...passages)));
    },
  };
}
