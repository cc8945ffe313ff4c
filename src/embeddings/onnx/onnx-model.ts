// What an embedder and a reranker share: their options, and a model that loads when it is first needed.
import { keyedQueue, untilAborted } from "../../core/async.js";
import { checkCounts, invalidArgument } from "../../core/errors.js";
import { checkChoice } from "../../core/options.js";
import { type Encoder, type Job, loadEncoder } from "./encoder.js";
import {
  checkEngine,
  ENGINE_NAMES,
  type EngineSettings,
  importWasm,
  type OnnxEngine,
  wasmEngine,
} from "./engine.js";
import { windowOf } from "./known-models.js";
import { type ModelFiles, readModel } from "./model-files.js";
import { fetchBytes, type ModelBytes, nameOf, type Progress, sourceOf, urlOf } from "./source.js";

/** The options of `onnxReranker`, which `onnxEmbedder` has too. */
export interface OnnxModelOptions {
  /**
   * A repository of the Hugging Face hub, with an optional `@revision`; a folder, as a URL or as a path that
   * begins with "." or "/"; or the files themselves. The default is Xenova/all-MiniLM-L6-v2 for an embedder,
   * and cross-encoder/ms-marco-MiniLM-L6-v2 for a reranker.
   */
  model?: string | URL | ModelBytes;
  /**
   * The model's file within it. The default is the first that it has of `onnx/model_quantized.onnx`,
   * `onnx/model_quint8_avx2.onnx` and `onnx/model.onnx`.
   */
  file?: string;
  /** The most tokens that the model reads at once. The default is 512, or 128 for paraphrase-multilingual-MiniLM-L12-v2. */
  maxTokens?: number;
  /** Uses this engine, or fails. The default is the fastest that can run the model here. */
  engine?: OnnxEngine["engine"];
  /** How many CPU threads to use, where the engine can use several. The default follows the number of cores. */
  threads?: number;
  /** The engine's `ort-wasm-simd-threaded.wasm`, where a bundler has not put it beside the script. */
  wasm?: string | URL | Uint8Array;
  /** In a browser, where `victor-edge/embeddings/worker` is served. The default is `embed-worker.js` beside the page's script. */
  workerURL?: string | URL;
  /** Bytes downloaded. */
  onProgress?: Progress;
}

export const MODEL_OPTIONS = [
  "model",
  "file",
  "maxTokens",
  "engine",
  "threads",
  "wasm",
  "workerURL",
  "onProgress",
] as const;

/** A model that runs on this device. */
export interface OnnxModel {
  /** Gets the model if need be and loads it, ahead of the first call. Returns the engine that runs it. */
  load(options?: { signal?: AbortSignal }): Promise<OnnxEngine>;
  /** Frees the model. The next call loads it again. */
  close(): Promise<void>;
}

/** What differs between runtimes: where files are kept, and on which engine and thread a model runs. */
export interface OnnxHost extends ModelFiles {
  start(bytes: ModelBytes, settings: EngineSettings, options: OnnxModelOptions): Promise<Encoder>;
}

/** For a runtime that has only web APIs. */
export const plainHost: OnnxHost = {
  read: (place, path, ...rest) => fetchBytes(urlOf(place, path), ...rest),
  isKept: async () => false,
  async start(bytes, settings) {
    checkEngine(settings, ["wasm"]);
    return loadEncoder(bytes, wasmEngine(await importWasm(), settings));
  },
};

/** Checks the options, and returns a model that takes one call at a time. */
export function lazyModel(host: OnnxHost, options: OnnxModelOptions, defaultModel: string) {
  const { model = defaultModel, file, engine, threads, wasm, onProgress } = options;
  const source = sourceOf(model);
  const name = nameOf(source);
  const { maxTokens = windowOf(name) } = options;
  checkCounts(8, { maxTokens });
  checkCounts(1, { threads });
  checkChoice("engine", engine, ENGINE_NAMES);
  if (wasm && engine === "native") throw invalidArgument('The engine "native" takes no `wasm` file.');

  const queue = keyedQueue();
  let loaded: Encoder | undefined;

  async function start(signal?: AbortSignal): Promise<Encoder> {
    const bytes =
      source.kind === "bytes" ? source.bytes : await readModel(host, source, { file, signal, onProgress });
    return host.start(bytes, { engine, threads, wasm: wasm instanceof URL ? wasm.href : wasm }, options);
  }

  function withEncoder<T>(
    signal: AbortSignal | undefined,
    work: (encoder: Encoder) => Promise<T>,
  ): Promise<T> {
    const result = queue("", async () => {
      signal?.throwIfAborted();
      loaded ??= await start(signal);
      return work(loaded);
    });
    return untilAborted(result, signal);
  }

  const lifetime: OnnxModel = {
    load: ({ signal } = {}) => withEncoder(signal, async ({ runsOn }) => ({ ...runsOn })),
    close: () =>
      queue("", async () => {
        const encoder = loaded;
        loaded = undefined;
        await encoder?.close();
      }),
  };
  const encode = (job: Job, signal?: AbortSignal) =>
    withEncoder(signal, (encoder) => encoder.encode(job, signal));
  return { name, maxTokens, encode, lifetime };
}
