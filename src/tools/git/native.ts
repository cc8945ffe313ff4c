import { VictorError } from "../../core/errors.js";
import type { Shell, ShellOptions } from "../../core/ports/shell.js";
import { operand } from "../run/command.js";
import type { Git } from "./git.js";

/** A repository's own settings can name programs, and looking at it must not run them. */
const SETTINGS = ["-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "color.ui=false"];
const ENV = { GIT_LITERAL_PATHSPECS: "1", GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0" };

export type RunGit = (args: readonly string[], options?: ShellOptions) => Promise<string>;

export function gitRunner(shell: Shell, limits: ShellOptions): RunGit {
  return async (args, options) => {
    const settings = { ...limits, ...options, env: { ...ENV, ...options?.env } };
    const { exitCode, stdout, stderr, timedOut } = await shell.run(["git", ...SETTINGS, ...args], settings);
    if (timedOut) throw new VictorError("timeout", `git ${args[0]} ran out of time.`);
    if (exitCode)
      throw new VictorError(
        "command_failed",
        `git ${args[0]} failed: ${(stderr || stdout).trim().slice(0, 2000)}`,
      );
    return stdout.trimEnd();
  };
}

/** The `git` program. */
export function nativeGit(git: RunGit): Git {
  const only = (path: string | undefined) => ["--", ...(path ? [path] : [])];
  return {
    status: () => git(["status", "--short", "--branch", "--untracked-files=all"]),
    diff: ({ staged, path }) =>
      git(["diff", "--no-ext-diff", "--no-textconv", ...(staged ? ["--cached"] : []), ...only(path)]),
    log: ({ count, path }) =>
      git(["log", `--max-count=${count}`, "--no-show-signature", "--format=%h %as %an: %s", ...only(path)]),
    branches: () => git(["branch", "--list"]),
    init: async () => void (await git(["init", "--initial-branch=main"])),
    stage: async (paths) => void (await git(["add", "--all", "--", ...paths])),
    async commit(message, author) {
      const env = author && {
        GIT_AUTHOR_NAME: author.name,
        GIT_AUTHOR_EMAIL: author.email,
        GIT_COMMITTER_NAME: author.name,
        GIT_COMMITTER_EMAIL: author.email,
      };
      await git(["commit", "--file=-"], { stdin: message, env });
      return git(["rev-parse", "--short", "HEAD"]);
    },
    switch: async (branch, create) =>
      void (await git(["switch", ...(create ? ["--create"] : []), operand(branch)])),
  };
}
