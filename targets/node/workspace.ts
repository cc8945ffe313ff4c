import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { invalidArgument, VictorError } from "../../src/core/errors.js";

const MAX_PATH_LENGTH = 4096;
const MAX_LINKS = 40;

/** Where a path really leads. */
export interface Place {
  /** Absolute, for the operating system. */
  real: string;
  /** From the root, with forward slashes. */
  relative: string;
}

/** Returns a function that follows a path to its end, and throws unless that lies under `root`. */
export function workspaceAt(root: string): (path: string) => Promise<Place> {
  if (typeof root !== "string" || !root) throw invalidArgument('A workspace needs a folder, such as ".".');
  const folder = resolve(root);

  return async (path) => {
    if (typeof path !== "string" || path.includes("\0") || path.length > MAX_PATH_LENGTH) {
      throw invalidArgument(`A path must be text of at most ${MAX_PATH_LENGTH} characters, with no NUL.`);
    }
    const realRoot = await follow(folder);
    const real = await follow(resolve(realRoot, path));
    const steps = relative(realRoot, real);
    if (steps.split(sep)[0] === ".." || isAbsolute(steps)) {
      throw new VictorError("outside_workspace", `"${path}" is outside the workspace. Use a path inside it.`);
    }
    return { real, relative: steps.replaceAll(sep, "/") || "." };
  };
}

/** As `realpath`, but also for what does not exist yet: a write through a dangling link creates its target. */
async function follow(path: string, links = { left: MAX_LINKS }): Promise<string> {
  const real = await realpath(path).catch(() => undefined);
  if (real !== undefined || dirname(path) === path) return real ?? path;

  const parent = await follow(dirname(path), links);
  const own = join(parent, basename(path));
  const target = await readlink(own).catch(() => undefined);
  if (target === undefined) return own;
  if (!links.left--)
    throw new VictorError("file_failed", `"${basename(path)}" is part of a loop of symlinks.`);
  return follow(resolve(parent, target), links);
}
