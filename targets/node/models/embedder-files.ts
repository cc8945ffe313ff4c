import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { DEFAULT_REVISION, DEFAULT_WEIGHTS } from "../../../src/embeddings/onnx/known-models.js";
import type { ModelFiles } from "../../../src/embeddings/onnx/model-files.js";
import { fetchBytes, urlOf } from "../../../src/embeddings/onnx/source.js";
import { victorHome } from "../home.js";
import { checkOnline } from "../offline.js";
import type { HubFile } from "./catalogue.js";
import { exclusively, sizeOf } from "./disk.js";
import { download } from "./download.js";
import { askHub, connectionFailed, urlOf as hubUrlOf, pin } from "./hub.js";
import type { PullOptions } from "./progress.js";

const DEFAULT_FILES: Record<string, { size: number; sha256: string }> = {
  [DEFAULT_WEIGHTS]: {
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
  },
  "tokenizer.json": {
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
  },
};

/** A file of an embedding model. One from the hub is kept in `~/.victor/models`, and then needs no network. */
export const readModelFile: ModelFiles["read"] = async (source, path, signal, onProgress) => {
  if (source.kind === "hub") return readFile(await pullHubFile({ ...source, path }, { signal, onProgress }));
  if (/^https?:/i.test(source.location)) {
    checkOnline(`A copy of the embedder's ${path}`);
    return fetchBytes(urlOf(source, path), signal, onProgress);
  }
  const file = join(
    source.location.startsWith("file:") ? fileURLToPath(source.location) : source.location,
    path,
  );
  return readFile(file, { signal }).catch((cause) => {
    signal?.throwIfAborted();
    const advice =
      "A model's folder holds tokenizer.json and its .onnx file. A name on the hub is owner/repository.";
    throw new VictorError("model_not_found", `Cannot read ${file}. ${advice} (${messageOf(cause)})`, {
      cause,
    });
  });
};

export const isModelFileKept: ModelFiles["isKept"] = async (source, path) =>
  source.kind === "hub" && Boolean(await sizeOf(keptAt({ ...source, path })));

const keptAt = (file: HubFile) => join(victorHome(), "models", file.repository, file.revision, file.path);

async function pullHubFile(file: HubFile, options: PullOptions): Promise<string> {
  const path = keptAt(file);
  if (await sizeOf(path)) return path;
  await exclusively(path, options, async (signal) => {
    if (await sizeOf(path)) return;
    const partial = `${path}.partial`;
    const known = file.revision === DEFAULT_REVISION ? DEFAULT_FILES[file.path] : undefined;
    if (known || file.path.endsWith(".onnx")) {
      await download(known ? { ...file, ...known } : await pin(file, signal), partial, {
        ...options,
        signal,
      });
    } else {
      // The hub gives no SHA-256 for a small file.
      const url = hubUrlOf(file);
      const bytes = await (await askHub(url, { signal }))
        .arrayBuffer()
        .catch((error) => Promise.reject(connectionFailed(url, error)));
      await writeFile(partial, new Uint8Array(bytes));
    }
    await rename(partial, path);
  });
  return path;
}
