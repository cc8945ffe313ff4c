import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";
import { git, gitAuthor } from "./git.fixture.js";

test.each([
  ["git", {}],
  ["isomorphic-git", { shell: undefined, isomorphicGit: () => import("isomorphic-git") }],
])("%s stages, commits, compares and branches", async (_, options) => {
  const { call, root, read } = toolsOn(
    { "a é.txt": "one\n", "sub/b": "b\n", ".gitignore": "*.log\n", "x.log": "" },
    { gitAuthor, ...options },
  );
  expect(await call("git_view", { show: "status" })).toMatch(/not a git repository/);
  await call("git_change", { action: "init" });
  const message = "--amend $(touch pasted)";
  expect(await call("git_change", { action: "commit", paths: ["."], message })).toMatch(/^Committed \w{7}/);
  expect(git(root, "log", "--format=%s", "--name-only", "-z").split(/[\0\n]+/)).toEqual([
    message,
    ".gitignore",
    "a é.txt",
    "sub/b",
    "",
  ]);

  await call("git_change", { action: "create_branch", branch: "work" });
  writeFileSync(join(root, "a é.txt"), "two\n");
  rmSync(join(root, "sub/b"));
  expect(await call("git_view", { show: "status" })).toMatch(/^## work\n M "?a é.txt"?\n D sub\/b$/);
  expect(await call("git_view", { show: "diff", path: "a é.txt" })).toMatch(/\n-one\n\+two$/);
  await call("git_change", { action: "stage", paths: ["sub"] });
  expect(await call("git_view", { show: "staged" })).toMatch(/\n-b$/);
  await call("git_change", { action: "commit", paths: ["a é.txt"], message: "Second" });
  expect(await call("git_change", { action: "commit", message: "Empty" })).toMatch(
    /^error: .*nothing to commit/s,
  );
  expect(await call("git_view", { show: "log", count: 1 })).toMatch(/^\w{7} \d{4}-\d\d-\d\d Test: Second$/);

  await call("git_change", { action: "switch_branch", branch: "main" });
  expect([read("a é.txt"), await call("git_view", { show: "branches" })]).toEqual([
    "one\n",
    "* main\n  work",
  ]);
  writeFileSync(join(root, "a é.txt"), "unsaved\n");
  expect(await call("git_change", { action: "switch_branch", branch: "work" })).toMatch(/^error/);
  expect(read("a é.txt")).toBe("unsaved\n");
  expect(git(root, "fsck", "--strict")).toBe("");
  expect(existsSync(join(root, "pasted"))).toBe(false);
});

test("a real merge's conflicts are listed and resolved, and the result is pushed to a known remote only", async () => {
  const middle = "\n.\n.\n.\n.\n.\n";
  const { call, root, read } = toolsOn({}, { gitAuthor });
  const commit = (first, last) => {
    writeFileSync(join(root, "a"), `${first}${middle}${last}\n`);
    git(root, "add", "a");
    git(root, "commit", "-m", first);
  };
  git(root, "init", "-b", "main");
  commit("1", "2");
  git(root, "switch", "-c", "other");
  commit("T1", "T2");
  git(root, "switch", "main");
  commit("O1", "O2");
  expect(() => git(root, "-c", "merge.conflictStyle=diff3", "merge", "other")).toThrow();

  expect(await call("list_conflicts")).toBe(
    "a, conflict 1\nours:\nO1\ntheirs:\nT1\n\na, conflict 2\nours:\nO2\ntheirs:\nT2",
  );
  expect(await call("resolve_conflict", { path: "a", keep: "text", conflict: 2, text: "mine" })).toMatch(
    /1 conflict left/,
  );
  await call("resolve_conflict", { path: "a", keep: "both" });
  expect(read("a")).toBe(`O1\nT1${middle}mine\n`);
  await call("git_change", { action: "commit", paths: ["a"], message: "Merge" });

  git(root, "init", "--bare", "../remote");
  git(root, "remote", "add", "origin", "../remote");
  expect(await call("git_push", { remote: "../elsewhere" })).toBe("error: The remotes are: origin.");
  await call("git_push");
  expect(git(join(root, "../remote"), "log", "-1", "--format=%s", "main")).toBe("Merge\n");
  expect(await call("git_change", { action: "switch_branch", branch: "--detach" })).toMatch(
    /begin with a dash/,
  );
});
