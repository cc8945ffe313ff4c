// Texts embedded a second, on one model file and with tokenising counted on both sides. On the native engine,
// "theirs" is bare onnxruntime-node, and the cosine is that between our two engines. On one thread of
// WebAssembly, "theirs" is Transformers.js on the same engine.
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

export const subjects = [
  "Node, native, passages",
  "Deno, native, passages",
  "Node, native, glosses",
  "Node, wasm, glosses",
  "Deno, wasm, glosses",
  "Chromium, wasm, glosses",
];

/** A gloss is a short sentence. A passage is 16 of them, about as long as a paper's abstract. */
function textsOf(kind) {
  const glosses = glossTexts();
  if (kind === "glosses") return glosses.slice(0, 128);
  return Array.from({ length: 64 }, (_, row) => glosses.slice(row * 16, (row + 1) * 16).join(". "));
}

function written(name, text) {
  const path = here(`results/${name}`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

async function printedBy(runtime, denoFlags, ...args) {
  const command = runtime === "Deno" ? [DENO, ["run", ...denoFlags, ...args]] : [process.execPath, args];
  return JSON.parse((await promisify(execFile)(...command)).stdout);
}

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
  const [runtime, engine, kind] = subject.split(", ");
  const [folder, texts] = [await embedderFolder(), JSON.stringify(textsOf(kind))];
  if (engine === "wasm") return measureWasm(runtime, folder, texts);
  const flags = ["--allow-read", "--allow-env", "--allow-ffi"];
  return printedBy(runtime, flags, here("programs/embed-native.mjs"), folder, written("texts.json", texts));
}

async function measureWasm(runtime, folder, texts) {
  const { serveFiles, startChromium } = await browserHelpers();
  const code = await program();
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
    if (runtime === "Chromium") {
      const browser = await startChromium();
      const tab = await browser.open(site.url);
      return await tab
        .evaluate(`import("/embed.js").then(({ compare }) => compare(location.origin))`)
        .finally(browser.stop);
    }
    const script = written(
      "embed.mjs",
      `${code}\nconsole.log(JSON.stringify(await compare("${site.url}")));`,
    );
    return await printedBy(runtime, ["--allow-net=127.0.0.1", "--allow-read", "--allow-env"], script);
  } finally {
    site.stop();
  }
}

export const targets = (results) =>
  Object.entries(results).flatMap(([subject, result]) => [
    [
      `${subject}: times its best speed`,
      result.ours / Math.max(result["theirs, one by one"], result["theirs, in batches"]),
      ">=",
      subject.includes("native") ? 0.9 : 1,
    ],
    [`${subject}: least cosine`, result["least cosine"], ">=", 0.99],
  ]);
