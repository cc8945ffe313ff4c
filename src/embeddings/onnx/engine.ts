import type { InferenceSession } from "onnxruntime-web/wasm";
import { invalidArgument, VictorError } from "../../core/errors.js";

export const ENGINE_VERSION = "1.31.1";
export const ENGINE_NAMES = ["native", "wasm", "webgpu"] as const;

/** What runs an ONNX model. */
export interface OnnxEngine {
  /** `native` is onnxruntime-node. The others are onnxruntime-web, on the CPU and on the GPU. */
  engine: "native" | "wasm" | "webgpu";
  /** How many CPU threads it uses. */
  threads: number;
}

/** What the user asked for. Plain data, since it may pass to a Web Worker. */
export interface EngineSettings extends Partial<OnnxEngine> {
  /** The engine's .wasm file, or its URL. */
  wasm?: Uint8Array | string;
}

/** @internal Both packages have this interface. */
export type Runtime = typeof import("onnxruntime-web/wasm");

/** @internal An engine that is ready to load a model. */
export interface Engine extends OnnxEngine {
  runtime: Runtime;
  sessionOptions?: InferenceSession.SessionOptions;
}

/** Past four cores, half are often hyperthreads or slow cores, which would hold the others up. */
export const threadsFor = (cores: number) => Math.min(cores, Math.max(4, Math.floor(cores / 2)), 8);

/** @internal The installed onnxruntime-web. `advice` says what to do if there is none. */
export function importWasm(
  advice = `Install it with "npm install onnxruntime-web@${ENGINE_VERSION}".`,
): Promise<Runtime> {
  return import("onnxruntime-web/wasm").catch((cause) => {
    throw new VictorError("missing_dependency", `An ONNX model needs its engine. ${advice}`, { cause });
  });
}

/** @internal More threads than one need a Web Worker of a page that is cross-origin isolated. */
export function wasmEngine(runtime: Runtime, { wasm }: EngineSettings, threads = 1): Engine {
  runtime.env.wasm.numThreads = threads;
  if (typeof wasm === "string") runtime.env.wasm.wasmPaths = { wasm };
  else if (wasm) runtime.env.wasm.wasmBinary = wasm;
  return { engine: "wasm", threads, runtime };
}

/** Refuses an engine that was asked for and is not among those that this place has. */
export function checkEngine({ engine }: EngineSettings, available: readonly OnnxEngine["engine"][]): void {
  if (!engine || available.includes(engine)) return;
  throw invalidArgument(
    engine === "native"
      ? 'The engine "native" runs only on Node and Deno.'
      : 'The engine "webgpu" runs only in a browser, with victor-edge/embeddings/gpu-worker as the workerURL.',
  );
}
