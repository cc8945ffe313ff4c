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

/**
 * Node's pipes are sockets, so without this bash would take a command for a remote login and read ~/.bashrc,
 * with its keys. https://www.gnu.org/software/bash/manual/html_node/Bash-Startup-Files.html
 */
const NO_START_UP = "--norc";
/** Takes a line and the places where bash may be. Sh does the looking, since Deno may not let us read there. */
const IN_FIRST_BASH = `victor_line=$1; shift
for victor_bash in "$@"; do [ -x "$victor_bash" ] && exec "$victor_bash" ${NO_START_UP} -c "$victor_line"; done
exec /bin/sh -c "$victor_line"`;

/**
 * The command that runs `line` in bash where there is one, which is never one in the workspace `root`.
 * A string is left to the system's shell.
 */
export function inBash(line: string, root: string): string | string[] {
  const folders = programFolders().filter((folder) => !isWithin(root, folder));
  if (process.platform !== "win32") {
    const places = ["/bin", "/usr/bin", ...folders].map((folder) => join(folder, "bash"));
    return ["/bin/sh", "-c", IN_FIRST_BASH, "sh", line, ...places];
  }
  // The bash on Windows' own path is WSL's, which sees other files and programs. Git brings a native one.
  const bash = folders
    .filter((folder) => existsSync(join(folder, "git.exe")))
    .map((folder) => join(folder, "../bin/bash.exe"))
    .find((path) => existsSync(path));
  return bash ? [bash, NO_START_UP, "-c", line] : line;
}
