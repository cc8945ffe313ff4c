import { fromBase64 } from "@exodus/bytes/base64.js";
import { KERNEL_BASE64 } from "./kernel-base64.js";

let compiled: WebAssembly.Module | undefined;

/** `#kernel` wherever WebAssembly may be compiled from bytes, which then need no file and no bundler's help. */
export function compiledKernel(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(fromBase64(KERNEL_BASE64));
  return compiled;
}
