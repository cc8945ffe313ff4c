// Finds and starts this machine's programs, in the same way on every system.
import {
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
  spawn,
} from "node:child_process";
import { existsSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import process from "node:process";
import { isWithin, programFolders } from "./sandbox/view.js";

/**
 * As `spawn`, but on Windows it also starts `npx` and other `.cmd` shims, which Node alone refuses.
 * `watch` gets the child before its first event, and its result is returned.
 */
export async function runProgram<Result>(
  [program = "", ...args]: readonly string[],
  options: SpawnOptionsWithoutStdio,
  watch: (child: ChildProcessWithoutNullStreams) => Promise<Result>,
): Promise<Result> {
  const file =
    process.platform === "win32" && !options.shell && findOnWindows(program, options.env ?? process.env);
  if (!file) return watch(spawn(program, args, options));
  // Loaded late, since it reads variables as it loads, for which Deno would ask every user.
  const { default: crossSpawn } = await import("cross-spawn");
  return watch(crossSpawn(file, args, options) as ChildProcessWithoutNullStreams);
}

/** cross-spawn would look in the current folder first, where a model can write a `git.cmd`. This looks only on the path. */
function findOnWindows(program: string, env: NodeJS.ProcessEnv): string | undefined {
  if (basename(program) !== program) return program;
  const variable = (name: string) => Object.entries(env).findLast(([key]) => key.toUpperCase() === name)?.[1];
  const endings = (variable("PATHEXT") ?? ".COM;.EXE;.BAT;.CMD").split(";").filter(Boolean);
  const hasEnding = endings.some((ending) => program.toUpperCase().endsWith(ending.toUpperCase()));
  const names = hasEnding ? [program] : endings.map((ending) => program + ending);
  return (variable("PATH") ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
}

/** The words that run a line in bash, if there is one. It is never one that a command put in the workspace `root`. */
export function bashFor(root: string): string[] | undefined {
  const folders = programFolders().filter((folder) => !isWithin(root, folder));
  // The bash on Windows' own path is WSL's, which sees other files and programs. Git brings a native one.
  const places =
    process.platform === "win32"
      ? folders
          .filter((folder) => existsSync(join(folder, "git.exe")))
          .map((folder) => join(folder, "../bin/bash.exe"))
      : ["/bin", "/usr/bin", ...folders].map((folder) => join(folder, "bash"));
  const bash = places.find((path) => existsSync(path));
  // Node's pipes are sockets, so bash would take this for a remote login and read ~/.bashrc, with its keys.
  // https://www.gnu.org/software/bash/manual/html_node/Bash-Startup-Files.html
  return bash ? [bash, "--norc", "-c"] : undefined;
}
