import { messageOf, VictorError } from "../../core/errors.js";
import { operand } from "../run/command.js";
import { type Git, NOTHING_TO_COMMIT, type Sift } from "./git.js";
import { namesIn, type RunGit } from "./runner.js";

/** A submodule has settings of its own, so git must not look inside one. */
const NO_SUBMODULES = "--ignore-submodules=dirty";
const DIFF = ["diff", "--no-ext-diff", "--no-textconv", NO_SUBMODULES, "--submodule=short", "--relative"];

/** The `git` program. `read` runs nothing that the repository names, and `change` runs its hooks and filters. */
export function nativeGit(read: RunGit, change: RunGit, sift: Sift): Git {
  const only = (paths: readonly string[], except: readonly string[] = []) => [
    "--",
    ...paths.map((path) => `:(literal)${path}`),
    ...except.map((path) => `:(exclude,literal)${path}`),
  ];
  const differing = async (...args: string[]) =>
    namesIn(await read([...DIFF, "--name-only", "--no-renames", "-z", ...args]));
  /** A repository's settings can put its files elsewhere. Outside any, `diff` would compare paths. */
  async function checkInside() {
    if ((await read(["rev-parse", "--is-inside-work-tree"])) !== "true")
      throw new VictorError("outside_workspace", "The repository's files are not those of the workspace.");
  }
  async function changedPaths(paths: readonly string[]) {
    await checkInside();
    const lists = await Promise.all([
      differing(...only(paths)),
      differing("--cached", ...only(paths)),
      read(["ls-files", "--others", "--exclude-standard", "-z", ...only(paths)]).then(namesIn),
    ]);
    return [...new Set(lists.flat())];
  }

  return {
    async status() {
      const except = await sift(await changedPaths(["."]), "names");
      const flags = ["--short", "--branch", "--untracked-files=all", NO_SUBMODULES];
      return read(["status", ...flags, ...only(["."], except)]);
    },
    async diff({ staged, path = "." }) {
      await checkInside();
      const which = staged ? ["--cached"] : [];
      const except = await sift(await differing(...which, ...only([path])), "contents");
      return read([...DIFF, ...which, ...only([path], except)]);
    },
    log: ({ count, path }) =>
      read([
        "log",
        `--max-count=${count}`,
        "--no-show-signature",
        "--format=%h %as %an: %s",
        ...only(path ? [path] : []),
      ]),
    branches: () => read(["branch", "--list"]),
    init: async () => void (await change(["init", "--initial-branch=main"])),
    async stage(paths) {
      const except = await sift(await changedPaths(paths), "contents");
      // A sandbox covers these too, and git would take that for a change.
      const covered = await sift(namesIn(await read(["ls-files", "-z", ...only(paths)])), "unsaid");
      await change(["add", "--all", ...only(paths, [...new Set([...except, ...covered])])]);
    },
    async commit(message, author) {
      const env = author && {
        GIT_AUTHOR_NAME: author.name,
        GIT_AUTHOR_EMAIL: author.email,
        GIT_COMMITTER_NAME: author.name,
        GIT_COMMITTER_EMAIL: author.email,
      };
      await change(["commit", "--file=-"], { stdin: message, env }).catch((error) => {
        // Git's own words list every changed file.
        const isEmpty = /^git commit failed: (?:On branch|HEAD detached|Not currently)/.test(
          messageOf(error),
        );
        throw isEmpty ? new VictorError("command_failed", NOTHING_TO_COMMIT) : error;
      });
      return read(["rev-parse", "--short", "HEAD"]);
    },
    async switch(branch, create) {
      // A branch that only a remote has yet is found under that remote's name.
      const refs = [`refs/heads/${operand(branch)}`, `refs/remotes/*/${branch}`];
      const [target] = create
        ? []
        : (await read(["for-each-ref", "--format=%(objectname)", ...refs])).split("\n");
      if (target && (await sift(await differing("--cached", target, "--"), "fixed")).length)
        throw new VictorError(
          "protected_path",
          `Switching to ${branch} would change a file that is off limits.`,
        );
      await change(["switch", ...(create ? ["--create"] : []), branch]);
    },
  };
}
