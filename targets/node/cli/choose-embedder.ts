import type { Embedder } from "../../../src/core/ports/embedder.js";
import { onnxEmbedderOn } from "../../../src/embeddings/onnx/onnx-embedder.js";
import { nodeHost } from "../embeddings/host.js";
import { ollamaEmbedder } from "../embeddings.js";
import { commandEngine } from "./embedding-engine.js";
import type { Flags } from "./flags.js";
import { shownProgress } from "./progress.js";

const nameIn = (flags: Flags) => (flags.embedder ?? process.env.VICTOR_EMBEDDER)?.trim() || undefined;

/** With "none", search goes by words alone. */
export const wantsEmbedder = (flags: Flags) => nameIn(flags)?.toLowerCase() !== "none";

/** The embedder that the flags name, or else the environment. It loads nothing until it is used. */
export function chooseEmbedder(flags: Flags): Embedder {
  const name = nameIn(flags);
  const onOllama = /^ollama:(.+)/i.exec(name ?? "")?.[1];
  if (onOllama) return ollamaEmbedder(onOllama, { baseURL: process.env.VICTOR_BASE_URL || undefined });
  return onnxEmbedderOn(nodeHost(commandEngine), { model: name, onProgress: shownProgress().onProgress });
}
