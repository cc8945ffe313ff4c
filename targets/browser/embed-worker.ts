// The entry point of the Web Worker in which `onnxEmbedder` and `onnxReranker` tokenise and run their model.
import { checkEngine, importWasm, wasmEngine } from "../../src/embeddings/onnx/engine.js";
import { serveEncoder } from "./embeddings/serve-encoder.js";

serveEncoder(importWasm, async (runtime, settings) => {
  checkEngine(settings, ["wasm"]);
  return wasmEngine(runtime, settings, settings.threads);
});
