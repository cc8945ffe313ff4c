import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf, VictorError } from "../../src/core/errors.js";
import { exclusively } from "./models/disk.js";
import type { PullOptions } from "./models/progress.js";
import { checkOnline } from "./offline.js";
import { runProgram } from "./programs.js";

let npmCommand: readonly string[] = ["npm"];

/** For the editor's extension, which brings its own npm. */
export function useNpm(command: readonly string[]): void {
  npmCommand = command;
}

/** Runs npm with `args` to fill `folder`, unless that was done. It is for the `victor` command: the library installs nothing. */
export async function installPackages(
  folder: string,
  args: readonly string[],
  notice: string,
  options: PullOptions,
): Promise<void> {
  await exclusively(folder, options, async (signal) => {
    if (existsSync(join(folder, "node_modules"))) return;
    checkOnline(`The engine at ${folder}`);
    options.onNotice?.(notice);
    // Installed aside and then moved, so that half an installation is never found.
    const staging = `${folder}.partial`;
    await rm(staging, { recursive: true, force: true });
    await mkdir(staging);
    await writeFile(join(staging, "package.json"), '{ "private": true }\n');
    // The flags override what an enclosing `npm start` or `npx` set.
    const flags = ["--prefix", ".", "--no-global", "--no-audit", "--no-fund"];
    await runNpm([...args, ...flags], staging, signal).catch((cause: unknown) => {
      const remedy = "Check that npm is installed and reaches its registry, or use a model server.";
      throw new VictorError("engine_failed", `Installing the engine failed. ${remedy}\n${messageOf(cause)}`, {
        cause,
      });
    });
    await rm(folder, { recursive: true, force: true });
    await rename(staging, folder);
  });
}

function runNpm(args: readonly string[], cwd: string, signal: AbortSignal | undefined): Promise<void> {
  return runProgram([...npmCommand, ...args], { cwd, signal, windowsHide: true }, async (npm) => {
    npm.stdout.resume();
    const [[code], errors] = await Promise.all([once(npm, "close"), text(npm.stderr)]);
    if (code !== 0) throw new Error(errors || `npm ended with the code ${code}.`);
  });
}
