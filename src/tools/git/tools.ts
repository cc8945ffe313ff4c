import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import { secretLimits } from "../../core/agent/secret-files.js";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import type { Shell } from "../../core/ports/shell.js";
import { shorten } from "../excerpt.js";
import { isFixed } from "../files/change.js";
import { type Bench, fitted, maybeText, whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { runningPrograms } from "../outward.js";
import type { Author, Git, Sift } from "./git.js";
import { nativeGit } from "./native.js";
import { type IsomorphicGit, portableGit } from "./portable.js";
import { gitRunner, inertGit } from "./runner.js";

const MAX_NAMES_CHARS = 300;

export interface GitOptions extends WorkspaceOptions {
  /** For a workspace with no `git` program: `() => import("isomorphic-git")`. */
  isomorphicGit?: () => Promise<IsomorphicGit>;
  /** The author of the commits that the tools make. The default is the one in git's settings. */
  gitAuthor?: Author;
}

const boundsOf = ({ timeoutMs, ctx }: Bench) => ({ timeoutMs, signal: ctx.signal });

/** The repository as one call may see it, and a line on the files of credentials that were left out. */
async function gitFor({ isomorphicGit, secretFiles }: GitOptions, bench: Bench) {
  const { files, shell } = bench.withSecrets;
  const isSecret = secretLimits(secretFiles).isHidden;
  const isOffLimits = (path: string) =>
    files.resolve(path).then(
      () => false,
      (error) => error.code === "protected_path",
    );
  const secrets = new Set<string>();
  const sift: Sift = async (paths, what) => {
    const offLimits = await Promise.all(
      paths.map((path) => (what === "fixed" ? isFixed(files, path) : isOffLimits(path))),
    );
    return paths.filter((path, index) => {
      if (offLimits[index]) return true;
      if (what === "contents" && isSecret(path)) secrets.add(path);
      return what !== "names" && isSecret(path);
    });
  };
  const git: Git =
    isomorphicGit && !shell?.root
      ? portableGit(await isomorphicGit(), files, sift)
      : nativeGit(
          await inertGit(shell as Shell, boundsOf(bench)),
          gitRunner(bench.shell as Shell, boundsOf(bench)),
          sift,
        );
  const leftOut = () => {
    const names = shorten([...secrets].join(", "), MAX_NAMES_CHARS);
    return remark(bench.ctx, { pruned: names && `Left out, since they may hold credentials: ${names}.` });
  };
  return { git, leftOut };
}

/** `git_view` and `git_change`, or none if there is neither a real shell nor isomorphic-git. */
export function gitTools(options: GitOptions): Tool[] {
  const { shell, isomorphicGit, gitAuthor } = options;
  if (!shell?.root && !isomorphicGit) return [];

  const view = workspaceTool(options, {
    name: "git_view",
    description: "Show git's status, diff, staged diff, log or branches.",
    input: v.object({
      show: v.picklist(["status", "diff", "staged", "log", "branches"]),
      path: maybeText(),
      count: v.optional(whole()),
    }),
    effects: ["read"],
    async execute({ show, path: given, count = 10 }, bench) {
      const { git, leftOut } = await gitFor(options, bench);
      const path = given && given !== "." ? await bench.files.resolve(given) : undefined;
      const views = {
        status: () => git.status(),
        diff: () => git.diff({ path }),
        staged: () => git.diff({ path, staged: true }),
        log: () => git.log({ path, count: Math.max(count, 1) }),
        branches: () => git.branches(),
      };
      return fitted((await views[show]()) || "[Nothing.]", bench, "Narrow it with path.") + leftOut();
    },
  });

  const change = workspaceTool(options, {
    name: "git_change",
    description:
      "Stage paths, commit with message (staging any paths first), or create or switch to a branch.",
    input: v.object({
      action: v.picklist(["stage", "commit", "create_branch", "switch_branch", "init"]),
      paths: v.optional(v.array(v.string())),
      message: maybeText(),
      branch: maybeText(),
    }),
    // A commit runs the repository's hooks.
    effects: shell?.root ? ["write", "exec"] : ["write"],
    preview: ({ action, paths = [], message, branch }) =>
      [`git ${action} ${branch ?? paths.join(" ")}`.trim(), message].filter(Boolean).join("\n"),
    async execute({ action, paths = [], message, branch }, bench) {
      const { git, leftOut } = await gitFor(options, bench);
      if (action === "init") return git.init().then(() => "Made a repository.");
      if (action.endsWith("_branch")) {
        await git.switch(needed(branch, "branch"), action === "create_branch");
        return `Now on ${branch}.`;
      }
      if (action === "commit") needed(message?.trim(), "message");
      else needed(paths[0], "paths");
      if (paths.length) await git.stage(await Promise.all(paths.map((path) => bench.files.resolve(path))));
      if (action === "stage") return fitted(await git.status(), bench, "It was all done.") + leftOut();
      return `Committed ${await git.commit(message as string, gitAuthor)}.${leftOut()}`;
    },
  });
  return [view, runningPrograms(options, change)];
}

export function gitPushTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "git_push",
    description: "Push the current branch to a remote. It never forces.",
    input: v.object({ remote: maybeText() }),
    effects: ["exec", "network"],
    preview: ({ remote = "origin" }) => `git push ${remote} HEAD`,
    async execute({ remote = "origin" }, bench) {
      const git = gitRunner(bench.shell as Shell, boundsOf(bench));
      // A URL in its place would send the repository anywhere.
      const known = (await git(["remote"])).split("\n").filter(Boolean);
      if (!known.includes(remote)) throw invalidArgument(`The remotes are: ${known.join(", ") || "none"}.`);
      return git(["push", "--porcelain", "--", remote, "HEAD"]);
    },
  });
}

function needed(value: string | undefined, field: string): string {
  if (value) return value;
  throw invalidArgument(`This action needs ${field}.`);
}
