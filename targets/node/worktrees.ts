import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { keyedQueue } from "../../src/core/async.js";
import type { Isolate } from "../../src/core/teams/options.js";
import { gitRunner } from "../../src/tools/git/native.js";
import { makeDataFolder } from "./data-folder.js";
import { localFiles } from "./files.js";
import { type LocalShellOptions, localShell } from "./shell.js";

/**
 * Gives each member a git worktree of HEAD in `.victor/worktrees`, on a branch of its own. Nothing is merged
 * or removed: they are kept for review. `options` are for the shell in each.
 */
export function gitWorktrees(root: string, options: LocalShellOptions = {}): Isolate {
  const git = gitRunner(localShell(root), {});
  const inOrder = keyedQueue();

  return (name) =>
    inOrder(root, async () => {
      const [repository = "", prefix = ""] = (
        await git(["rev-parse", "--git-common-dir", "--show-prefix"])
      ).split("\n");
      const tree = resolve(root, ".victor", "worktrees", name);
      if (!existsSync(join(tree, ".git"))) {
        await makeDataFolder(root);
        await git([
          "-c",
          "core.hooksPath=/dev/null",
          "worktree",
          "add",
          "-B",
          `victor/${name}`,
          tree,
          "HEAD",
        ]);
      }
      const location = resolve(tree, prefix);
      const own = options.sandbox === true ? {} : options.sandbox;
      const sandbox = own && { ...own, read: [...(own.read ?? []), resolve(root, repository)] };
      return { location, files: localFiles(location), shell: localShell(location, { ...options, sandbox }) };
    });
}
