// The GGUF files that Ollama and LM Studio have downloaded. They are only read, and used where they are.
import { readdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import * as v from "valibot";
import { sizeOf } from "./disk.js";

export interface FoundModel {
  name: string;
  description: string;
  path: string;
  size: number;
}

const Manifest = v.object({
  layers: v.array(
    v.object({ mediaType: v.string(), digest: v.pipe(v.string(), v.regex(/^sha256:[\da-f]{64}$/)) }),
  ),
});
const Settings = v.object({ downloadsFolder: v.string() });
/** What is no chat model, or only a later part of one. */
const NO_CHAT_MODEL = /embed|minilm|\bbge|rerank|mmproj|-(?!00001)\d{5}-of-\d{5}/i;

/** Either app may be absent, or may keep files there that are not what we look for. */
const filesIn = (folder: string) => readdir(folder, { recursive: true }).catch((): string[] => []);
const jsonAt = <T>(path: string, schema: v.GenericSchema<unknown, T>) =>
  readFile(path, "utf8")
    .then((text) => v.parse(schema, JSON.parse(text)))
    .catch(() => undefined);

async function ofOllama(): Promise<[name: string, path: string][]> {
  const { OLLAMA_MODELS: own } = process.env;
  const found: [string, string][] = [];
  for (const root of own ? [own] : [join(homedir(), ".ollama/models"), "/usr/share/ollama/.ollama/models"]) {
    for (const file of (await filesIn(join(root, "manifests"))).sort()) {
      const layers = (await jsonAt(join(root, "manifests", file), Manifest))?.layers;
      const weights = layers?.find(({ mediaType }) => mediaType === "application/vnd.ollama.image.model");
      // The path is host/namespace/model/tag, of which Ollama shows what is not its default.
      const name = file
        .split(sep)
        .join("/")
        .replace(/^registry\.ollama\.ai\/(?:library\/)?/, "")
        .replace(/\/(?=[^/]+$)/, ":");
      if (weights) found.push([`ollama:${name}`, join(root, "blobs", weights.digest.replace(":", "-"))]);
    }
  }
  return found;
}

async function ofLmStudio(): Promise<[name: string, path: string][]> {
  const found: [string, string][] = [];
  for (const home of [".lmstudio", ".cache/lm-studio"].map((folder) => join(homedir(), folder))) {
    const root =
      (await jsonAt(join(home, "settings.json"), Settings))?.downloadsFolder ?? join(home, "models");
    for (const file of (await filesIn(root)).filter((name) => /\.gguf$/i.test(name)).sort())
      found.push([`lmstudio:${file.split(sep).join("/")}`, join(root, file)]);
  }
  return found;
}

export async function modelsOfOtherApps(): Promise<FoundModel[]> {
  const models: FoundModel[] = [];
  for (const [app, find] of [
    ["Ollama", ofOllama],
    ["LM Studio", ofLmStudio],
  ] as const) {
    for (const [name, path] of await find()) {
      const size = NO_CHAT_MODEL.test(name) ? undefined : await sizeOf(path);
      if (size !== undefined) models.push({ name, description: `Downloaded by ${app}`, path, size });
    }
  }
  return models;
}

export const isOfOtherApp = (name: string) => /^(?:ollama|lmstudio):/i.test(name);
