import { readdir } from "node:fs/promises";
import { join, sep } from "node:path";
import { CATALOGUE } from "./catalogue.js";
import { sizeOf } from "./disk.js";
import { locate, modelsFolder } from "./names.js";
import { modelsOfOtherApps } from "./other-apps.js";

export interface EmbeddedModelInfo {
  /** What `embedded` and `pullModel` take. */
  name: string;
  description?: string;
  downloaded: boolean;
  /** Where the file is, or will be. */
  path: string;
  /** Bytes on disk, or roughly those that it will take. */
  size: number;
  /** Bytes to download, for a model of the catalogue. */
  downloadSize?: number;
}

/** The catalogue, the best model first, then every other GGUF file in the models folder, and then those of Ollama and LM Studio. */
export async function listEmbeddedModels(): Promise<EmbeddedModelInfo[]> {
  const models: EmbeddedModelInfo[] = [];
  for (const { name, description, size, files } of CATALOGUE) {
    const { path } = locate(name);
    const onDisk = await sizeOf(path);
    const downloadSize = files.reduce((sum, file) => sum + file.size, 0);
    models.push({
      name,
      description,
      downloaded: onDisk !== undefined,
      path,
      size: onDisk ?? size,
      downloadSize,
    });
  }

  const found = await readdir(modelsFolder(), { recursive: true }).catch(() => []);
  for (const file of found.filter((name) => /\.gguf$/i.test(name)).sort()) {
    const path = join(modelsFolder(), file);
    const size = await sizeOf(path);
    if (size === undefined || models.some((model) => model.path === path)) continue;
    const [top, ...rest] = file.split(sep);
    models.push({ name: top === "hf" ? `hf:${rest.join("/")}` : path, downloaded: true, path, size });
  }
  return [...models, ...(await modelsOfOtherApps()).map((model) => ({ ...model, downloaded: true }))];
}
