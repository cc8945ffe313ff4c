import { expect, onTestFinished, test, vi } from "vitest";
import { chooseGpuEngine } from "./gpu-engine.js";

const REAL = { info: { isFallbackAdapter: false } };

test.each([
  ["webgpu", REAL, "MatMul"],
  ["wasm", REAL, "MatMulInteger"],
  ["wasm", REAL, "MatMulNBits"],
  ["wasm", { info: { isFallbackAdapter: true } }, "MatMul"],
  ["wasm", null, "MatMul"],
])("%s is chosen for the adapter %j and a model with %s", async (engine, adapter, operator) => {
  vi.stubGlobal("navigator", { gpu: { requestAdapter: async () => adapter } });
  onTestFinished(() => vi.unstubAllGlobals());
  const chosen = await chooseGpuEngine({ env: { wasm: {} } }, {}, new TextEncoder().encode(operator));
  expect(chosen.engine).toBe(engine);
});
