import { keyedQueue, untilAborted } from "../../core/async.js";
import { checkCounts, invalidArgument } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import { checkTexts, type Embedder, type Prefixes, withPrefix } from "../../core/ports/embedder.js";
import { type Encoder, type EncoderSettings, loadEncoder } from "./encoder.js";
import {
  DEFAULT_MODEL,
  DEFAULT_WEIGHTS,
  fetchBytes,
  type ModelBytes,
  nameOf,
  type Progress,
  type Source,
  sourceOf,
  urlOf,
} from "./source.js";

/** Says which model `onnxEmbedder()` runs, and where its files are. All have defaults. */
export interface OnnxOptions {
  /**
   * A repository of the Hugging Face hub, with an optional `@revision`; a folder, as a URL or as a path that
   * begins with "." or "/"; or the files themselves. The default is Xenova/all-MiniLM-L6-v2.
   */
  model?: string | URL | ModelBytes;
  /** The model's file within it. The default is `onnx/model_quantized.onnx`. */
  file?: string;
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
  /** The most tokens of a text that are read. The default is 512. */
  maxTokens?: number;
  /** The engine's `ort-wasm-simd-threaded.wasm`, where a bundler has not put it beside the script. */
  wasm?: string | URL | Uint8Array;
  /** In a browser, where `victor-edge/embeddings/worker` is served. The default is `embed-worker.js` beside the page's script. */
  workerURL?: string | URL;
  /** Is told how many bytes of the model have been downloaded. */
  onProgress?: Progress;
}

/**
 * The embedder that `onnxEmbedder()` returns. It runs on this device, and can be loaded ahead of its first
 * use.
 */
export interface OnnxEmbedder extends Embedder {
  /** Gets the model if need be and loads it, ahead of the first call. */
  load(options?: { signal?: AbortSignal }): Promise<void>;
  /** Frees the model's memory. A later call loads it again. */
  close(): Promise<void>;
}

/** What differs between runtimes: where files are kept, and on which thread a model runs. */
export interface OnnxHost {
  read(
    source: Exclude<Source, { kind: "bytes" }>,
    path: string,
    signal?: AbortSignal,
    onProgress?: Progress,
  ): Promise<Uint8Array>;
  start(bytes: ModelBytes, settings: EncoderSettings, options: OnnxOptions): Promise<Encoder>;
}

/** Makes embeddings on this device with an ONNX model. The first call loads it. */
export function onnxEmbedder(options: OnnxOptions = {}): OnnxEmbedder {
  return onnxEmbedderOn(
    {
      read: (source, path, ...rest) => fetchBytes(urlOf(source, path), ...rest),
      start: (bytes, settings) => loadEncoder(bytes, settings),
    },
    options,
  );
}

export function onnxEmbedderOn(host: OnnxHost, options: OnnxOptions): OnnxEmbedder {
  checkOptions("onnxEmbedder()", options, [
    "model",
    "file",
    "id",
    "pooling",
    "prefixes",
    "maxTokens",
    "wasm",
    "workerURL",
    "onProgress",
  ]);
  checkOptions("prefixes", options.prefixes, ["query", "document"]);
  const { model = DEFAULT_MODEL, file = DEFAULT_WEIGHTS, pooling = "mean", maxTokens = 512, wasm } = options;
  checkCounts(8, { maxTokens });
  if (pooling !== "mean" && pooling !== "cls")
    throw invalidArgument(`pooling is "mean" or "cls", not "${pooling}".`);
  const source = sourceOf(model);
  const name = nameOf(source);
  const id = options.id ?? (name && (pooling === "mean" ? name : `${name}:${pooling}`));
  if (!id)
    throw invalidArgument(
      'Give the embedder an `id`, such as "all-MiniLM-L6-v2". Indexes are stamped with it.',
    );

  const queue = keyedQueue();
  let loaded: Encoder | undefined;

  async function load(signal?: AbortSignal): Promise<Encoder> {
    const bytes =
      source.kind === "bytes"
        ? source.bytes
        : {
            tokenizer: await host.read(source, "tokenizer.json", signal),
            weights: await host.read(source, file, signal, options.onProgress),
          };
    return host.start(bytes, { pooling, maxTokens, wasm: wasm instanceof URL ? wasm.href : wasm }, options);
  }

  function withEncoder<T>(
    signal: AbortSignal | undefined,
    work: (encoder: Encoder) => Promise<T>,
  ): Promise<T> {
    const result = queue("", async () => {
      signal?.throwIfAborted();
      loaded ??= await load(signal);
      return work(loaded);
    });
    return untilAborted(result, signal);
  }

  return {
    id,
    local: true,
    load: ({ signal } = {}) => withEncoder(signal, async () => {}),
    async embed(texts, { signal, purpose } = {}) {
      checkTexts(texts);
      return withEncoder(signal, (encoder) =>
        encoder.encode(withPrefix(texts, options.prefixes, purpose), signal),
      );
    },
    close: () =>
      queue("", async () => {
        const encoder = loaded;
        loaded = undefined;
        await encoder?.close();
      }),
  };
}
