import { asVictorError, checkCounts, invalidArgument } from "../core/errors.js";
import { checkChoice, checkOptions } from "../core/options.js";
import { checkTexts, type Embedder, type Prefixes, withPrefix } from "../core/ports/embedder.js";

const BATCH_TEXTS = 16;
/** Its tokenizer would read all of a text before it cuts it. */
const MAX_CHARS = 100_000;

/** A `feature-extraction` pipeline of `@xenova/transformers` or `@huggingface/transformers`. */
export type FeatureExtractor = (
  texts: string[],
  options: { pooling: "mean" | "cls"; normalize: true },
) => Promise<{ data: ArrayLike<unknown>; dims: readonly number[] }>;

/** Tells `transformersEmbedder()` about the model in its pipeline. */
export interface TransformersOptions {
  /**
   * The embedder's id, which an index remembers, such as "all-MiniLM-L6-v2". It is needed since a pipeline
   * does not know its model's name.
   */
  id: string;
  /** How the vectors of a text's tokens become one, which must fit the model. The default is `mean`. */
  pooling?: "mean" | "cls";
  /** The words to put before each query and each document, for a model that expects them. */
  prefixes?: Prefixes;
  /** How many tokens the model reads, so that an index can split longer texts. The default is what the pipeline's tokenizer says, or else 512. */
  maxTokens?: number;
}

/** A tokenizer that knows no limit gives an enormous one. */
function windowOf(pipeline: FeatureExtractor & { tokenizer?: { model_max_length?: number } }): number {
  const stated = pipeline.tokenizer?.model_max_length;
  return stated && stated < MAX_CHARS ? stated : 512;
}

/** An embedder from a Transformers.js pipeline that you have made. */
export function transformersEmbedder(pipeline: FeatureExtractor, options: TransformersOptions): Embedder {
  checkOptions("transformersEmbedder()", options, ["id", "pooling", "prefixes", "maxTokens"]);
  if (typeof pipeline !== "function" || !options?.id) {
    throw invalidArgument(
      'transformersEmbedder takes `await pipeline("feature-extraction", name)` and { id }.',
    );
  }
  const { id, pooling = "mean", prefixes, maxTokens = windowOf(pipeline) } = options;
  checkCounts(1, { maxTokens });
  checkChoice("pooling", pooling, ["mean", "cls"]);
  checkOptions("prefixes", prefixes, ["query", "document"]);
  return {
    id,
    local: true,
    maxTokens,
    async embed(texts, { signal, purpose } = {}) {
      checkTexts(texts);
      // A batch is padded to its longest text, so texts of like length go together.
      const sorted = [...withPrefix(texts, prefixes, purpose).entries()].sort(
        ([, a], [, b]) => a.length - b.length,
      );
      const vectors: Float32Array[] = [];
      for (let start = 0; start < sorted.length; start += BATCH_TEXTS) {
        signal?.throwIfAborted();
        const batch = sorted.slice(start, start + BATCH_TEXTS);
        const { data, dims } = await pipeline(
          batch.map(([, text]) => text.slice(0, MAX_CHARS)),
          { pooling, normalize: true },
        ).catch((error) => {
          throw asVictorError(error, "embedder_failed", id);
        });
        const [all, width] = [Float32Array.from(data as ArrayLike<number>), dims.at(-1) as number];
        for (const [place, [index]] of batch.entries())
          vectors[index] = all.slice(place * width, (place + 1) * width);
      }
      return vectors;
    },
  };
}
