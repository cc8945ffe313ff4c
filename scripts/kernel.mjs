// Compiles the search kernel to the module that holds it as text. That module is committed, so that a build
// needs no WebAssembly compiler, and a test checks that it is current.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { seldom } from "./seldom/install.mjs";
import { ROOT } from "./sources.mjs";

export const KERNEL_FOLDER = "src/embeddings/kernel";
const OUTPUT = join(ROOT, KERNEL_FOLDER, "kernel-base64.ts");

export async function compileKernel() {
  const { compileString } = await import(pathToFileURL(seldom("assemblyscript/dist/asc.js")));
  const source = readFileSync(join(ROOT, KERNEL_FOLDER, "kernel.as"), "utf8");
  const options = { optimizeLevel: 3, runtime: "stub", noAssert: true, enable: ["simd"] };
  const { binary, error, stderr } = await compileString(source, options);
  if (error) throw new Error(`${stderr}`);
  return Buffer.from(binary);
}

export function committedKernel() {
  return Buffer.from(/"(.*)"/.exec(readFileSync(OUTPUT, "utf8"))[1], "base64");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const binary = await compileKernel();
  const header = "// Written by `npm run build:kernel` from kernel.as.";
  writeFileSync(OUTPUT, `${header}\nexport const KERNEL_BASE64 =\n  "${binary.toString("base64")}";\n`);
  console.log(`The kernel has ${binary.length} bytes.`);
}
