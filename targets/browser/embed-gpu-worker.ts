// As embed-worker.ts, with the engine's build that has WebGPU. It is an entry point of its own, since a
// bundler would otherwise add that build's 29 MB to every site.
import { chooseGpuEngine } from "./embeddings/gpu-engine.js";
import { serveEncoder } from "./embeddings/serve-encoder.js";

serveEncoder(() => import("onnxruntime-web/webgpu"), chooseGpuEngine);
