import { exec } from "node:child_process";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { pullDefaultModel } from "../models/default.js";
import { exclusively } from "../models/disk.js";
import { type LocalModel, type PullOptions, pullModel } from "../models/index.js";
import { locate } from "../models/names.js";
import { engineFolder, findEngine, installArguments } from "./engine.js";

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
  return name === undefined ? pullDefaultModel(options) : pullModel(name, options);
}

async function installEngine(options: PullOptions): Promise<void> {
  const folder = engineFolder();
  await exclusively(folder, options, async (signal) => {
    if (findEngine()) return;
    options.onNotice?.(`Installing the llama.cpp engine (node-llama-cpp, 83 MB) in ${folder}.`);
    // Installed aside and then moved, so that half an installation is never found.
    const staging = `${folder}.partial`;
    await rm(staging, { recursive: true, force: true });
    await mkdir(staging);
    await writeFile(join(staging, "package.json"), '{ "private": true }\n');
    // A shell finds npm on Windows too. The flags override what an enclosing `npm start` or `npx` set.
    const command = `npm ${installArguments().join(" ")} --prefix . --no-global --no-audit --no-fund`;
    await promisify(exec)(command, { cwd: staging, signal }).catch((cause: unknown) => {
      const remedy = "Check that npm is installed and reaches its registry, or use a model server.";
      throw new VictorError("engine_failed", `Installing the engine failed. ${remedy}\n${messageOf(cause)}`, {
        cause,
      });
    });
    await rm(folder, { recursive: true, force: true });
    await rename(staging, folder);
  });
}
