import { realpath } from "node:fs/promises";
import { installPackages } from "../install.js";
import { pullDefaultModel } from "../models/default.js";
import { type LocalModel, type PullOptions, pullModel } from "../models/index.js";
import { locate } from "../models/names.js";
import { engineFolder, findEngine, installArguments } from "./engine.js";
import { addGpuBuild } from "./gpu.js";

export function installEngine(options: PullOptions): Promise<void> {
  const notice = `Installing the llama.cpp engine (node-llama-cpp, 83 MB) in ${engineFolder()}.`;
  return installPackages(engineFolder(), installArguments(), notice, options);
}

/**
 * Gets whatever `embedded(name)` lacks: the engine, and the model, which is the default if there is no
 * name. This runs npm, so it is for the `victor` command and not for the library.
 */
export async function prepareEmbedded(
  name: string | undefined,
  options: PullOptions = {},
): Promise<LocalModel> {
  // A mistyped name is refused before anything is installed.
  if (name !== undefined) locate(name);
  if (!findEngine()) await installEngine(options);
  if (findEngine()?.startsWith(await realpath(engineFolder()).catch(engineFolder)))
    await addGpuBuild(options);
  return name === undefined ? pullDefaultModel(options) : pullModel(name, options);
}
