// Compiles each source file to its own module in dist/, so that a bundler drops whole files that a
// program does not import. With --types it starts from an empty dist/ and adds the declarations.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { committedKernel, KERNEL_FOLDER } from "./kernel.mjs";
import { ROOT, sourceFiles } from "./sources.mjs";

if (process.argv.includes("--types")) {
  rmSync(join(ROOT, "dist"), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--emitDeclarationOnly", "--noCheck"], {
    cwd: ROOT,
    stdio: "inherit",
  });
}

await build({
  absWorkingDir: ROOT,
  entryPoints: sourceFiles().filter((file) => !file.startsWith("targets/web/")),
  outbase: ".",
  outdir: "dist",
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
writeFileSync(join(ROOT, "dist", KERNEL_FOLDER, "kernel.wasm"), committedKernel());

// The web chat is served as three files, with no CDN.
await build({
  absWorkingDir: ROOT,
  entryPoints: ["targets/web/index.html", "targets/web/chat.ts", "targets/web/chat.css"],
  outdir: "dist/targets/web",
  loader: { ".html": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  logLevel: "warning",
});
