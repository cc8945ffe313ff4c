import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gitWorktrees, localWorkspace } from "../../../targets/node/index.js";
import { workspace } from "../../../targets/node/scratch.fixture.js";
import { pathRules, policy } from "../../index.js";
import { callerOf } from "../caller.fixture.js";
import { presets } from "../index.js";
import { toolsOn } from "../tools.fixture.js";
import { committed, git, gitAuthor } from "./git.fixture.js";

const VIEWS = ["status", "diff", "staged", "log", "branches"];

test.each([
  ["git", {}],
  ["git in the sandbox", { sandbox: true }],
  ["isomorphic-git", { shell: undefined, isomorphicGit: () => import("isomorphic-git") }],
])("%s shows and stages neither credentials nor what a rule hides", async (_, options) => {
  const paths = [".env", ".npmrc", "diary/[one].txt", "open.txt"];
  const use = [policy([pathRules({ deny: ["diary/"] })], { onAsk: () => ({ approved: true }) })];
  const { call, root } = toolsOn(Object.fromEntries(paths.map((path) => [path, `old ${path}\n`])), {
    ...options,
    gitAuthor,
    use,
  });
  const change = (word) => {
    for (const path of paths) if (path !== ".npmrc") writeFileSync(join(root, path), `${word} ${path}\n`);
  };
  committed(root);
  change("staged");
  git(root, "add", ".");
  change("the newest");
  writeFileSync(join(root, "id_rsa"), "key");

  let shown = "";
  for (const show of VIEWS) shown += await call("git_view", { show });
  expect(shown).toMatch(/\+the newest open.txt.*may hold credentials: \.env.*\+staged open.txt/s);
  expect(shown).not.toMatch(/diary|(?:old|staged|newest) \.env|error/);

  git(root, "reset");
  expect(await call("git_change", { action: "commit", paths: ["."], message: "Second" })).toMatch(
    /^Committed.*credentials: \.env, id_rsa/s,
  );
  expect(git(root, "show", "--name-only", "--format=")).toBe("open.txt\n");
});

test("a workspace inside a repository shows nothing from above it", async () => {
  const top = workspace({ "app/a": "old\n", above: "old\n" });
  committed(top);
  for (const path of ["app/a", "above"]) writeFileSync(join(top, path), "new\n");
  const { call } = callerOf(presets.default(localWorkspace(join(top, "app"), { sandbox: false })));
  expect(await call("git_view", { show: "status" })).toBe("## main\n M a");
  expect(await call("git_view", { show: "diff" })).not.toContain("above");
});

test("no branch is switched to if that would change a file that must stay", async () => {
  const use = [policy([pathRules({ readOnly: ["fixed"] })])];
  const { call, root, read } = toolsOn({ fixed: "old", ".env": "old", a: "old" }, { sandbox: true, use });
  committed(root);
  for (const [branch, path] of Object.entries({ one: "fixed", two: ".env", three: "a" })) {
    git(root, "switch", "-c", branch, "main");
    writeFileSync(join(root, path), "new");
    git(root, "commit", "-am", branch);
  }
  git(root, "switch", "main");
  const go = (branch) => call("git_change", { action: "switch_branch", branch });
  for (const branch of ["one", "two"]) expect(await go(branch)).toContain("off limits");
  expect([await go("three"), read("a"), read(".env")]).toEqual(["Now on three.", "new", "old"]);
});

test("reading a repository, or making a worktree of it, runs none of its programs", async () => {
  const attributes = "a filter=one diff=one\nb filter=t.wo\nc filter=three\n";
  const { call, root } = toolsOn({
    a: "1\n",
    b: "1\n",
    c: "1\n",
    ".gitattributes": attributes,
    "sub/a": "1\n",
  });
  writeFileSync(join(root, "sub/.gitattributes"), "a filter=inner\n");
  committed(join(root, "sub"));
  committed(root);
  const marks = join(root, "../ran");
  const program = (name) => `echo ${name} >> ${marks}; cat`;
  const keys = `filter.one.clean filter.one.smudge diff.one.textconv diff.one.command diff.external core.fsmonitor
    core.pager pager.diff gpg.program`;
  for (const key of keys.split(/\s+/)) git(root, "config", key, program(key));
  for (const [key, value] of Object.entries({
    "filter.one.required": "true",
    "diff.submodule": "diff",
    "status.submoduleSummary": "true",
    "log.showSignature": "true",
    "includeIf.onbranch:main.path": "included",
    "includeIf.gitdir:**/worktrees/**.path": "for-worktrees",
  }))
    git(root, "config", key, value);
  git(root, "config", "--file", ".git/included", "filter.t.wo.process", program("included"));
  git(root, "config", "--file", ".git/for-worktrees", "filter.three.smudge", program("worktree"));
  git(join(root, "sub"), "config", "filter.inner.clean", program("submodule"));
  for (const hook of ["post-index-change", "post-checkout", "reference-transaction"])
    writeFileSync(join(root, ".git/hooks", hook), `#!/bin/sh\necho ${hook} >> ${marks}\n`, { mode: 0o755 });
  for (const path of ["a", "b", "sub/a"]) writeFileSync(join(root, path), "2\n");

  let shown = "";
  for (const show of VIEWS) shown += await call("git_view", { show });
  expect(shown).toMatch(/ M a\n M b.*-1\n\+2.*First/s);
  const { location } = await gitWorktrees(root)("member");
  expect(readFileSync(join(location, "c"), "utf8")).toBe("1\n");
  expect(existsSync(marks) && readFileSync(marks, "utf8")).toBe(false);
});
