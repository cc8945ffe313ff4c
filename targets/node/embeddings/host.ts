import { messageOf } from "../../../src/core/errors.js";
import { loadEncoder } from "../../../src/embeddings/onnx/encoder.js";
import {
  checkEngine,
  ENGINE_VERSION,
  type Engine,
  type EngineSettings,
  importWasm,
  wasmEngine,
} from "../../../src/embeddings/onnx/engine.js";
import type { OnnxHost } from "../../../src/embeddings/onnx/onnx-model.js";
import { isModelFileKept, readModelFile } from "../models/embedder-files.js";
import { nativeEngine } from "./native-engine.js";

/** @internal Keeps models in the home, and runs them in this process on the engine that `choose` gives. */
export function nodeHost(choose: (settings: EngineSettings) => Promise<Engine> = installedEngine): OnnxHost {
  return {
    read: readModelFile,
    isKept: isModelFileKept,
    start: async (bytes, settings) => loadEncoder(bytes, await choose(settings)),
  };
}

/** The native engine if it can be used, and else the WebAssembly one. */
async function installedEngine(settings: EngineSettings): Promise<Engine> {
  checkEngine(settings, ["native", "wasm"]);
  if (settings.engine === "wasm" || settings.wasm) return wasmEngine(await importWasm(), settings);
  try {
    return nativeEngine(settings);
  } catch (error) {
    if (settings.engine === "native") throw error;
    const advice = `${messageOf(error)} Or use the slower one, with "npm install onnxruntime-web@${ENGINE_VERSION}".`;
    return wasmEngine(await importWasm(advice), settings);
  }
}
