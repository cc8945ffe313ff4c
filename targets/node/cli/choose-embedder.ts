import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Embedder } from "../../../src/core/ports/embedder.js";
import { type Engine, loadEncoder } from "../../../src/embeddings/onnx/encoder.js";
import { type OnnxHost, onnxEmbedderOn } from "../../../src/embeddings/onnx/onnx-embedder.js";
import { ollamaEmbedder } from "../embeddings.js";
import { victorHome } from "../home.js";
import { installPackages } from "../install.js";
import { readModelFile } from "../models/embedder-files.js";
import type { Flags } from "./flags.js";
import { shownProgress } from "./progress.js";

const VERSION = "1.31.1";

const nameIn = (flags: Flags) => (flags.embedder ?? process.env.VICTOR_EMBEDDER)?.trim() || undefined;

/** With "none", search goes by words alone. */
export const wantsEmbedder = (flags: Flags) => nameIn(flags)?.toLowerCase() !== "none";

/** The embedder that the flags name, or else the environment. It loads nothing until it is used. */
export function chooseEmbedder(flags: Flags): Embedder {
  const name = nameIn(flags);
  const onOllama = /^ollama:(.+)/i.exec(name ?? "")?.[1];
  if (onOllama) return ollamaEmbedder(onOllama, { baseURL: process.env.VICTOR_BASE_URL || undefined });
  const host: OnnxHost = {
    read: readModelFile,
    start: async (bytes, settings) => loadEncoder(bytes, settings, await engine()),
  };
  return onnxEmbedderOn(host, { model: name, onProgress: shownProgress().onProgress });
}

/** The application's own copy of the engine, or else the command's, which is installed if need be. */
function engine(): Promise<Engine> {
  return import("onnxruntime-web/wasm").catch(async () => {
    const entry = join(
      await installEmbeddingEngine(),
      "node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
    );
    return import(pathToFileURL(entry).href);
  });
}

/** Returns its folder. */
export async function installEmbeddingEngine(): Promise<string> {
  const folder = join(victorHome(), "engine", `onnxruntime-web-${VERSION}`);
  const notice = `Installing the embedding engine (onnxruntime-web, 145 MB) in ${folder}.`;
  await installPackages(
    folder,
    ["install", "--ignore-scripts", `onnxruntime-web@${VERSION}`],
    notice,
    shownProgress(),
  );
  return folder;
}
