import { invalidArgument } from "../errors.js";

/** The options of one call of an embedder's `embed`. */
export interface EmbedOptions {
  signal?: AbortSignal;
  /**
   * Whether the texts are search queries or documents to be found, which some models embed differently. The
   * default is `document`.
   */
  purpose?: "document" | "query";
}

/**
 * An embedding model. It turns texts into vectors that point the same way when the texts mean the same, for
 * search and memory.
 */
export interface Embedder {
  /** Names the model. An index remembers it, so embedders that give different vectors need different ids. */
  readonly id: string;
  /** Whether it may be given local-only data. */
  readonly local?: boolean;
  /** How many tokens of a text it reads. An index embeds a longer text in several passages. */
  readonly maxTokens?: number;
  /** One vector for each text, in their order. A text that is too long for the model is cut. */
  embed(texts: readonly string[], options?: EmbedOptions): Promise<Float32Array[]>;
  /** Frees the model's memory. The embedder can still be used afterwards. */
  close?(): Promise<void>;
}

/** Reads a query together with each text, which is slower than comparing vectors and judges better. */
export interface Reranker {
  /** Whether it may be given local-only data. */
  readonly local?: boolean;
  /** How well each text answers the query, from 0 to 1, in their order. */
  score(query: string, texts: readonly string[], options?: { signal?: AbortSignal }): Promise<number[]>;
  /** Frees what it holds. It can be used again. */
  close?(): Promise<void>;
}

/** The words that some embedding models expect before each text, such as "query: " and "passage: " for E5. */
export interface Prefixes {
  query?: string;
  document?: string;
}

export function withPrefix(
  texts: readonly string[],
  prefixes: Prefixes = {},
  purpose: keyof Prefixes = "document",
): string[] {
  return texts.map((text) => (prefixes[purpose] ?? "") + text);
}

export function checkTexts(texts: readonly string[]): void {
  if (!Array.isArray(texts) || texts.some((text) => typeof text !== "string"))
    throw invalidArgument("embed takes a list of strings.");
}
