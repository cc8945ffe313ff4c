// Compiles each source file to its own module in dist/, so that a bundler drops whole files that a
// program does not import. With --types it starts from an empty dist/ and adds the declarations.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { committedKernel, KERNEL_FOLDER } from "./kernel.mjs";
import { writeNotices } from "./notices.mjs";
import { ROOT, sourceFiles } from "./sources.mjs";

if (process.argv.includes("--types")) {
  rmSync(join(ROOT, "dist"), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--emitDeclarationOnly", "--noCheck"], {
    cwd: ROOT,
    stdio: "inherit",
  });
  rmSync(join(ROOT, "dist/targets/vscode"), { recursive: true });
}

await build({
  absWorkingDir: ROOT,
  entryPoints: sourceFiles().filter((file) => !/^targets\/(?:web|vscode)\//.test(file)),
  outbase: ".",
  outdir: "dist",
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
writeFileSync(join(ROOT, "dist", KERNEL_FOLDER, "kernel.wasm"), committedKernel());

// The web chat is served as three files, with no CDN.
const chat = await build({
  metafile: true,
  absWorkingDir: ROOT,
  entryPoints: ["targets/web/index.html", "targets/web/chat.ts", "targets/web/chat.css"],
  outdir: "dist/targets/web",
  loader: { ".html": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  logLevel: "warning",
});

// The inspector's page is one text in a module, so that an app can serve it from any path, also in a Worker.
const folder = "targets/web/inspector";
const inspector = await build({
  metafile: true,
  absWorkingDir: ROOT,
  entryPoints: [`${folder}/main.ts`, `${folder}/style.css`],
  outdir: "unwritten",
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  banner: { js: "/*! Has dagre, © Chris Pettitt, and uPlot, © Leon Sorokin, both under the MIT licence. */" },
  logLevel: "warning",
});
const [script, style] = [".js", ".css"].map(
  (ending) => inspector.outputFiles.find(({ path }) => path.endsWith(ending)).text,
);
const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const html = readFileSync(join(ROOT, folder, "index.html"), "utf8").replace(
  "</head>",
  () => `<style>${style}</style><script type="module">${script}</script></head>`,
);
const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;
mkdirSync(join(ROOT, "dist", folder), { recursive: true });
writeFileSync(
  join(ROOT, "dist", folder, "page.js"),
  `export const html = ${JSON.stringify(html)};\nexport const policy = ${JSON.stringify(policy)};\n`,
);
writeNotices(join(ROOT, "dist/targets/web"), ROOT, [chat, inspector]);
