import { execFile, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import { bubblewrapArguments } from "./bubblewrap.js";
import { seatbeltArguments } from "./seatbelt.js";
import { isWithin, programFolders, type View, viewOf } from "./view.js";

const KINDS = {
  linux: { name: "bwrap", argumentsOf: bubblewrapArguments, advice: "Install bubblewrap." },
  darwin: { name: "sandbox-exec", argumentsOf: seatbeltArguments, advice: "It is part of macOS." },
};

const trials = new Map<string, Promise<unknown>>();

const refusal = (why: string) =>
  new VictorError("sandbox_unavailable", `There is no sandbox for commands. ${why}`);
const NOTHING = ["/bin/sh", "-c", ":"];

/** The words that confine the command after them. It throws `sandbox_unavailable` if this machine cannot. */
export async function confinement(root: string, cwd: string, view: View): Promise<string[]> {
  const [program, ...words] = wordsFor(root, cwd, view);
  // Otherwise a container that forbids namespaces would look like a command that failed.
  await getOrCreate(trials, root, () => promisify(execFile)(program, [...words, ...NOTHING])).catch(
    (error) => {
      trials.delete(root);
      throw refusal(`${basename(program)} does not work here: ${error.stderr?.trim() || messageOf(error)}`);
    },
  );
  return [program, ...words];
}

const working = new Map<string, boolean>();

/** Whether this machine can confine commands. The first call runs one to find out. */
export function hasSandbox(root: string): boolean {
  try {
    const [program, ...words] = wordsFor(root, "/", viewOf(root, {}));
    return getOrCreate(working, program, () => spawnSync(program, [...words, ...NOTHING]).status === 0);
  } catch {
    return false;
  }
}

function wordsFor(root: string, cwd: string, view: View): [program: string, ...words: string[]] {
  const kind = KINDS[process.platform as keyof typeof KINDS];
  if (!kind) throw refusal("Only Linux and macOS have one.");
  // Never one from the workspace, which a command could have put there.
  const program = ["/usr/bin", ...programFolders()]
    .map((folder) => join(folder, kind.name))
    .find((path) => existsSync(path) && !isWithin(root, path));
  if (!program) throw refusal(`${kind.name} was not found. ${kind.advice}`);
  return [program, ...kind.argumentsOf(view, cwd)];
}
