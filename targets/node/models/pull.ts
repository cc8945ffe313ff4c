import { mkdir, rename, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { withTimeLimit } from "../../../src/core/async.js";
import { VictorError } from "../../../src/core/errors.js";
import { checkOnline } from "../offline.js";
import type { CatalogueEntry, HubFile, PinnedFile } from "./catalogue.js";
import { convertLlama } from "./convert/llama.js";
import { checkSpace, exclusively, sizeOf } from "./disk.js";
import { type DownloadOptions, download, SILENCE_MS } from "./download.js";
import { pin } from "./hub.js";
import { locate, type ModelLocation, unknownModel } from "./names.js";
import { isOfOtherApp, modelsOfOtherApps } from "./other-apps.js";
import { formatSize, type PullOptions } from "./progress.js";

/** A GGUF file that is ready to load. */
export interface LocalModel {
  name: string;
  path: string;
}

/** Downloads a model unless it is there already. `name` is from the catalogue, a hub file or a path. */
export async function pullModel(name: string, options: PullOptions = {}): Promise<LocalModel> {
  const location = locate(name);
  return isOfOtherApp(location.name) ? findInOtherApp(location.name) : pull(location, options);
}

async function findInOtherApp(name: string): Promise<LocalModel> {
  const models = await modelsOfOtherApps();
  const spellings = [name, `${name}:latest`].map((own) => own.toLowerCase());
  const found = models.find((model) => spellings.includes(model.name.toLowerCase()));
  if (found) return { name: found.name, path: found.path };
  const names = models.map((model) => model.name).join(", ") || "none";
  throw new VictorError(
    "model_not_found",
    `${name} is not downloaded. Ollama and LM Studio have these chat models: ${names}.`,
  );
}

export async function pull(location: ModelLocation, options: DownloadOptions): Promise<LocalModel> {
  const { name, path, entry, hubFile } = location;
  if ((await sizeOf(path)) !== undefined) return { name, path };
  const source = entry ?? hubFile;
  if (!source) throw unknownModel(`There is no file at ${path}.`);
  checkOnline(`The model ${name}`);

  await exclusively(path, options, async (signal) => {
    if ((await sizeOf(path)) !== undefined) return;
    const recipe = "files" in source ? source : await recipeFor(name, source, signal);
    await build(recipe, path, { ...options, signal });
  });
  return { name, path };
}

type Recipe = Omit<CatalogueEntry, "description">;

async function recipeFor(name: string, hubFile: HubFile, signal: AbortSignal): Promise<Recipe> {
  const file = await withTimeLimit(
    SILENCE_MS,
    () => `no answer in ${SILENCE_MS / 1000} s`,
    signal,
    (limited) => pin(hubFile, limited),
  );
  return { name, size: file.size, files: [file] };
}

/** Works in a folder beside `path`, and moves only a finished file there, so a partial one is never loaded. */
async function build({ name, size, files, convertTo }: Recipe, path: string, options: DownloadOptions) {
  const folder = `${path}.partial`;
  // Named by checksum, so that a download never continues another version of the file.
  const partOf = (file: PinnedFile) => join(folder, file.sha256);
  await mkdir(folder, { recursive: true });
  const converted = join(folder, "converted");
  await rm(converted, { force: true });

  let missing = 0;
  for (const file of files) missing += file.size - ((await sizeOf(partOf(file))) ?? 0);
  await checkSpace(folder, missing + (convertTo ? size : 0));
  if (missing > 0) options.onNotice?.(`Downloading ${name} (${formatSize(missing)}) to ${path}.`);
  for (const file of files) {
    await download(file, partOf(file), options).catch(async (error: unknown) => {
      // This removes the folder only if nothing has arrived.
      await rmdir(folder).catch(() => {});
      throw error;
    });
  }

  if (convertTo) {
    const sources = Object.fromEntries(files.map((file) => [file.path, partOf(file)]));
    await convertLlama({ name, sources, quantization: convertTo }, converted, options);
  }
  await rename(convertTo ? converted : partOf(files[0] as PinnedFile), path);
  await rm(folder, { recursive: true });
}
