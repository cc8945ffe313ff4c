// @ts-expect-error Workers import a .wasm file as a compiled module, which TypeScript cannot know.
import module from "./kernel.wasm";

/** `#kernel` on Workers, which refuse to compile WebAssembly from bytes. */
export function compiledKernel(): WebAssembly.Module {
  return module;
}
