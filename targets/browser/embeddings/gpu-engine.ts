import { invalidArgument, VictorError } from "../../../src/core/errors.js";
import {
  checkEngine,
  type Engine,
  type EngineSettings,
  type Runtime,
  wasmEngine,
} from "../../../src/embeddings/onnx/engine.js";

/** An ONNX file lists its operators before its weights. */
const GRAPH_BYTES = 4_000_000;
const QUANTISED_OPERATORS = /[Qq]uantizeLinear|DynamicQuantize|MatMulInteger|MatMulNBits|MatMulBnb4/;

type WithGpu = { gpu?: { requestAdapter(): Promise<{ info?: { isFallbackAdapter?: boolean } } | null> } };

/**
 * @internal WebGPU if there is a real GPU and the model is not quantised, and else the CPU. The engine has no
 * GPU code for 8-bit products, and some GPUs give wrong results for 4-bit ones without an error.
 */
export async function chooseGpuEngine(
  runtime: Runtime,
  settings: EngineSettings,
  weights: Uint8Array,
): Promise<Engine> {
  checkEngine(settings, ["wasm", "webgpu"]);
  const onCpu = wasmEngine(runtime, settings, settings.threads);
  if (settings.engine === "wasm") return onCpu;
  const onGpu: Engine = { ...onCpu, engine: "webgpu", sessionOptions: { executionProviders: ["webgpu"] } };

  const isQuantised = QUANTISED_OPERATORS.test(new TextDecoder().decode(weights.subarray(0, GRAPH_BYTES)));
  const adapter = await (navigator as WithGpu).gpu?.requestAdapter();
  // A fallback adapter imitates a GPU on the CPU, far more slowly than WebAssembly runs.
  if (!settings.engine) return adapter && !adapter.info?.isFallbackAdapter && !isQuantised ? onGpu : onCpu;
  if (isQuantised)
    throw invalidArgument(
      'The engine "webgpu" needs a model that is not quantised, such as the file onnx/model.onnx.',
    );
  if (!adapter) throw new VictorError("engine_failed", "This browser has no WebGPU adapter.");
  return onGpu;
}
