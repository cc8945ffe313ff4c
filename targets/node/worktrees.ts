import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { keyedQueue } from "../../src/core/async.js";
import type { Isolate } from "../../src/core/teams/options.js";
import { inertGit } from "../../src/tools/git/runner.js";
import { makeDataFolder } from "./data-folder.js";
import { localFiles } from "./files.js";
import { gitFolderOf } from "./sandbox/history.js";
import { hasSandbox } from "./sandbox/sandbox.js";
import { type LocalShellOptions, localShell, sandboxOf } from "./shell.js";

/**
 * Gives each member a git worktree of HEAD in `.victor/worktrees`, on a branch of its own. Nothing is merged
 * or removed: they are kept for review. `options` are for the shell in each, as for `localWorkspace`.
 */
export function gitWorktrees(root: string, options: LocalShellOptions = {}): Isolate {
  const wish = sandboxOf("gitWorktrees()", options);
  const shell = localShell(root);
  const inOrder = keyedQueue();

  return (name) =>
    inOrder(root, async () => {
      const git = await inertGit(shell, {});
      const [repository = "", prefix = ""] = (
        await git(["rev-parse", "--git-common-dir", "--show-prefix"])
      ).split("\n");
      const tree = resolve(root, ".victor", "worktrees", name);
      if (!existsSync(join(tree, ".git"))) {
        await makeDataFolder(root);
        await git(["worktree", "add", "--no-checkout", "-B", `victor/${name}`, tree, "HEAD"]);
      }
      if (!existsSync(join(gitFolderOf(tree).own, "index"))) {
        // From inside, since a conditional include can name a filter for this worktree alone.
        const inside = await inertGit(localShell(tree), {});
        await inside(["reset", "--hard", "--no-recurse-submodules"]);
      }
      const location = resolve(tree, prefix);
      const own = options.sandbox === undefined && hasSandbox(location) ? {} : wish;
      // Below the top of the worktree a command cannot find the repository, and has no use for it.
      const sandbox = own && {
        ...own,
        read: [...(own.read ?? []), ...(prefix ? [] : [resolve(root, repository)])],
      };
      return { location, files: localFiles(location), shell: localShell(location, { ...options, sandbox }) };
    });
}
