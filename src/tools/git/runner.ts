import { VictorError } from "../../core/errors.js";
import type { Shell, ShellOptions } from "../../core/ports/shell.js";

const SETTINGS = ["core.fsmonitor=false", "core.quotePath=false", "color.ui=false"];
const ENV = { GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0" };
/** A list of paths must never be cut. */
const MAX_OUTPUT_CHARS = 200_000_000;

/** With these, and each filter turned off, no setting of a repository names a program that reading it would run. */
const INERT = ["core.hooksPath=/dev/null", "status.submoduleSummary=false", "submodule.recurse=false"];
/** A partial clone fetches what it lacks, through whatever program its remote names. */
const NO_FETCH = { GIT_ALLOW_PROTOCOL: "none" };

export type RunGit = (args: readonly string[], options?: ShellOptions) => Promise<string>;

/** Runs git as the user would, with the repository's hooks and filters. */
export function gitRunner(shell: Shell, bounds: ShellOptions, settings: readonly string[] = []): RunGit {
  const git = ["git", "--no-pager", ...[...SETTINGS, ...settings].flatMap((setting) => ["-c", setting])];
  return async (args, options) => {
    const all: ShellOptions = {
      ...bounds,
      ...options,
      env: { ...ENV, ...bounds.env, ...options?.env },
      maxOutputChars: MAX_OUTPUT_CHARS,
      needsHistory: true,
    };
    const { exitCode, stdout, stderr, timedOut } = await shell.run([...git, ...args], all);
    if (timedOut) throw new VictorError("timeout", `git ${args[0]} ran out of time.`);
    if (exitCode && stderr.includes("not a git repository"))
      throw new VictorError(
        "command_failed",
        "The workspace is not a git repository. A sandboxed shell sees no folder above it, so open a repository at its root.",
      );
    if (exitCode)
      throw new VictorError(
        "command_failed",
        `git ${args[0]} failed: ${(stderr || stdout).trim().slice(0, 2000)}`,
      );
    return stdout.trimEnd();
  };
}

/** Runs git so that it starts no program that the repository names. `diff` needs its own flags for that too. */
export async function inertGit(shell: Shell, bounds: ShellOptions): Promise<RunGit> {
  const keys = namesIn(await gitRunner(shell, bounds)(["config", "--list", "--name-only", "-z"]));
  const filters = new Set(keys.flatMap((key) => /^filter\..*(?=\.)/s.exec(key) ?? []));
  const settings = [...filters].flatMap((filter) => {
    if (filter.includes("="))
      throw new VictorError(
        "command_failed",
        `The repository's "${filter}" cannot be turned off. Rename it.`,
      );
    return [`${filter}.clean=`, `${filter}.smudge=`, `${filter}.process=`, `${filter}.required=false`];
  });
  return gitRunner(shell, { ...bounds, env: NO_FETCH }, [...INERT, ...settings]);
}

/** What git printed under `-z`. */
export function namesIn(output: string): string[] {
  return output.split("\0").filter(Boolean);
}
