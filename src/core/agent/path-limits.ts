import ignore from "ignore";
import { invalidArgument, VictorError } from "../errors.js";
import type { Files } from "../ports/files.js";
import type { PathLimits, Shell } from "../ports/shell.js";
import type { Workspace } from "./tool.js";

export type PathMatcher = (path: string) => boolean;

/**
 * Returns a function that tells whether a path matches these patterns, which are written as in a .gitignore.
 * It ignores letter case, as some file systems do.
 */
export function pathMatcher(patterns: readonly string[] = []): PathMatcher {
  if (!Array.isArray(patterns)) throw invalidArgument('List the paths, as in [".env", "secrets/"].');
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (path) => !!path && path !== "." && (rules.ignores(path) || rules.ignores(`${path}/`));
}

/** Returns the path with forward slashes, and with each "." and ".." resolved. It does not follow links. */
export function normalisedPath(path: string): string {
  const names: string[] = [];
  for (const name of path.split(/[/\\]/)) {
    if (name === "..") names.pop();
    else if (name && name !== ".") names.push(name);
  }
  return names.join("/");
}

/**
 * Returns a copy of a workspace's `files` and `shell` that keeps to these limits on paths, besides any that
 * they had. The files throw `protected_path`. A shell keeps to the limits only if it is `confined`.
 */
export function limitedPorts<Ports extends Workspace>(ports: Ports, limits: PathLimits): Ports {
  const { files, shell } = ports;
  return {
    ...ports,
    files: files && limitedFiles(files, limits),
    shell: shell && limitedShell(shell, limits),
  };
}

export function limitedFiles(files: Files, { isHidden, isReadOnly }: PathLimits): Files {
  const spellings = async (path: string) => [normalisedPath(path), await files.resolve(path)];
  const readable = async (path: string) => {
    if ((await spellings(path)).some(isHidden))
      throw new VictorError("protected_path", `"${path}" is off limits.`);
    return path;
  };
  const writable = async (path: string) => {
    if ((await spellings(await readable(path))).some(isReadOnly))
      throw new VictorError("protected_path", `"${path}" may not be changed by this call.`);
    return path;
  };
  const removable = async (path: string) => {
    const inside =
      (await files.stat(await writable(path)))?.kind === "directory" ? await files.list(path) : [];
    for (const { name, link } of inside) await (link ? writable : removable)(`${path}/${name}`);
    return path;
  };
  return {
    resolve: async (path) => files.resolve(await readable(path)),
    read: async (path) => files.read(await readable(path)),
    stat: async (path) => files.stat(await readable(path)),
    async list(path) {
      const folder = await files.resolve(await readable(path));
      return (await files.list(path)).filter(({ name }) => !isHidden(normalisedPath(`${folder}/${name}`)));
    },
    write: async (path, data, options) => files.write(await writable(path), data, options),
    makeDirectory: async (path) => files.makeDirectory(await writable(path)),
    remove: async (path) => files.remove(await removable(path)),
  };
}

function limitedShell(shell: Shell, limits: PathLimits): Shell {
  const { root, offline, confined } = shell;
  return {
    root,
    offline,
    confined,
    run: (command, options = {}) =>
      shell.run(command, { ...options, limits: [...(options.limits ?? []), limits] }),
  };
}
