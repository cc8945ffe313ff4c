// Texts embedded a second by our embedder and by Transformers.js, on one model file and one thread of the same WebAssembly engine.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { seldom } from "../scripts/seldom/install.mjs";
import { browserHelpers, DENO, embedderFolder } from "./models/fixtures.mjs";
import { glossTexts } from "./vectors/data.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const ENGINE = here("../node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs");
const WASM = join(dirname(ENGINE), "ort-wasm-simd-threaded.wasm");

export const subjects = ["Node", "Deno", "Chromium"];

/** A browser's bundle, in which Transformers.js gets our version of the engine in place of its older one. */
async function program() {
  const { outputFiles } = await build({
    entryPoints: [here("programs/embed.mjs")],
    bundle: true,
    write: false,
    format: "esm",
    logLevel: "error",
    alias: {
      "@xenova/transformers": seldom("@xenova/transformers/src/transformers.js"),
      "onnxruntime-web": here("programs/older-engine.mjs"),
      "onnxruntime-web/wasm": ENGINE,
    },
    // Seeing Node, Transformers.js would turn to the native engine.
    define: { "process.release.name": '"none"' },
  });
  return outputFiles[0].text;
}

export async function measure(subject) {
  const { serveFiles, startChromium } = await browserHelpers();
  const [folder, code] = [await embedderFolder(), await program()];
  const texts = JSON.stringify(glossTexts().slice(0, 128));
  const pages = {
    "/": "<!doctype html>",
    "/embed.js": code,
    "/texts.json": texts,
    "/engine.wasm": { file: WASM },
  };
  const site = await serveFiles((path) =>
    path.startsWith("/model/") ? { file: join(folder, path.slice(7)) } : pages[path],
  );
  try {
    if (subject === "Chromium") {
      const browser = await startChromium();
      const tab = await browser.open(site.url);
      return await tab
        .evaluate(`import("/embed.js").then(({ compare }) => compare(location.origin))`)
        .finally(browser.stop);
    }
    const script = here("results/embed.mjs");
    mkdirSync(dirname(script), { recursive: true });
    writeFileSync(script, `${code}\nconsole.log(JSON.stringify(await compare("${site.url}")));`);
    const command =
      subject === "Deno"
        ? [DENO, ["run", "--allow-net=127.0.0.1", "--allow-read", "--allow-env", script]]
        : [process.execPath, [script]];
    return JSON.parse((await promisify(execFile)(...command)).stdout);
  } finally {
    site.stop();
  }
}

export const targets = (results) =>
  Object.entries(results).flatMap(([runtime, result]) => [
    [
      `${runtime}: times its best speed`,
      result.ours / Math.max(result["theirs, one by one"], result["theirs, in batches"]),
      ">=",
      1,
    ],
    [`${runtime}: least cosine`, result["least cosine"], ">=", 0.99],
  ]);
