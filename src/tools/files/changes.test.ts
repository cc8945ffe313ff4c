import { chmodSync, existsSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { seeded } from "../../core/random.fixture.js";
import { memoryStore, pathRules, policy, storeFiles } from "../../index.js";
import { callerOf } from "../caller.fixture.js";
import { presets, undoTurn } from "../index.js";
import { toolsOn } from "../tools.fixture.js";

const edit = (path, old_text, new_text) => ({ path, old_text, new_text });

test("several edits are all made, or none", async () => {
  const { call, read } = toolsOn({ a: "one\r\ntwo\r\n", b: "x x" });
  expect(await call("edit_files", { edits: [edit("a", "one", "1"), edit("b", "x", "y")] })).toMatch(
    /^error: No edit was made. Edit 2, in b/,
  );
  expect(read("a")).toBe("one\r\ntwo\r\n");
  await call("edit_files", {
    edits: [edit("a", "one\ntwo", "1\n2"), edit("a", "2", "3"), edit("b", "x x", "y")],
  });
  expect([read("a"), read("b")]).toEqual(["1\r\n3\r\n", "y"]);
});

test("a write that fails takes back those before it", async () => {
  const files = storeFiles(memoryStore());
  for (const path of ["a", "b"]) await files.write(path, "old");
  const write = (path, ...rest) =>
    path === "b" ? Promise.reject(new Error("Disk full.")) : files.write(path, ...rest);
  const { call } = callerOf(presets.full({ files: { ...files, write } }));
  expect(await call("replace_in_files", { old_text: "old", new_text: "new" })).toBe(
    "error: Disk full. Nothing was changed.",
  );
  expect(new TextDecoder().decode(await files.read("a"))).toBe("old");
});

test("a file that changed since its preview is left alone", async () => {
  const { approve, read, root } = toolsOn({ a: "one\n" }, { needsApproval: true });
  const meanwhile = () => writeFileSync(join(root, "a"), "one\nmine\n");
  expect(await approve("write_file", { path: "a", content: "two\n" }, meanwhile)).toMatch(
    /^error: "a" has changed since the preview/,
  );
  expect(read("a")).toBe("one\nmine\n");
  await approve("edit_file", edit("a", "one", "two"));
  expect(read("a")).toBe("two\nmine\n");
});

test("a patch edits, creates, deletes and renames, however its hunks are counted", async () => {
  const { call, read, root } = toolsOn({
    "a.txt": "\ufeffone\r\ntwo\r\nthree\r\n",
    gone: "bye\n",
    old: "same\nx\n",
  });
  const patch = [
    "```diff\n--- a/a.txt\n+++ b/a.txt\n@@ -1,9 +1,1 @@\n one\n-two\n+2\n three",
    "--- /dev/null\n+++ b/new/b.txt\n@@ -0,0 +1 @@\n+hello",
    "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-bye",
    "--- a/old\n+++ b/young\n@@\n same\n-x\n+y\n```",
  ].join("\n");
  expect(await call("apply_patch", { patch })).not.toMatch(/^error/);
  expect(["a.txt", "new/b.txt", "young"].map(read)).toEqual([
    "\ufeffone\r\n2\r\nthree\r\n",
    "hello\n",
    "same\ny\n",
  ]);
  expect(["gone", "old"].some((path) => existsSync(join(root, path)))).toBe(false);
  expect(await call("apply_patch", { patch: "--- a/young\n+++ b/young\n@@\n-nope\n+z" })).toMatch(
    /does not fit young/,
  );
  expect(await call("apply_patch", { patch: "--- /dev/null\n+++ b/../out\n@@\n+z" })).toMatch(
    /outside the workspace/,
  );
  expect(await call("apply_patch", { patch: "make it better" })).toMatch(/^error: Begin each file/);
  expect(await call("diff_files", { from: "young", to: "new/b.txt" })).toContain("-same\n-y\n+hello");
});

test("a replacement keeps to its glob, and a runaway regex ends", async () => {
  const { call, read } = toolsOn({ "a.js": "f(1)\r\nf(2)", "b.md": "f(1)", c: `${"a".repeat(3000)}!` });
  expect(
    await call("replace_in_files", {
      old_text: "f\\((\\d)\\)",
      new_text: "g[$1]",
      regex: true,
      glob: "*.js",
    }),
  ).toBe("Changed 1 file:\na.js");
  expect([read("a.js"), read("b.md")]).toEqual(["g[1]\r\ng[2]", "f(1)"]);
  expect(await call("replace_in_files", { old_text: "^(a+)+$", new_text: "", regex: true })).toMatch(
    /^error: old_text is in no file/,
  );
});

test("a move keeps bytes and mode, and never replaces a file", async () => {
  const { call, root } = toolsOn({ run: new Uint8Array([0, 255]), "bin/x": "" });
  chmodSync(join(root, "run"), 0o755);
  symlinkSync("bin/x", join(root, "link"));
  expect(await call("move_file", { from: "run", to: "bin/x" })).toBe('error: "bin/x" exists already.');
  expect(await call("move_file", { from: "run", to: "bin" })).toBe("Moved run to bin/run.");
  expect(statSync(join(root, "bin/run"))).toMatchObject({ size: 2, mode: 0o100755 });
  expect(await call("delete_file", { path: "link" })).toMatch(/is a link/);
  expect(await call("delete_file", { path: "bin" })).toMatch(/^error/);
  expect(await call("move_file", { from: "bin/x", to: ".git/hooks/pre-commit" })).toMatch(/part of .git/);
});

test("undo goes back turn by turn to the very same bytes", async () => {
  const { pick } = seeded(9);
  const files = storeFiles(memoryStore());
  const { call, store } = callerOf(presets.full({ files }));
  const snapshot = async () =>
    JSON.stringify(
      await Promise.all(
        (await files.list(".")).map(async ({ name }) => [name, [...(await files.read(name))]]),
      ),
    );
  const states = [await snapshot()];
  for (let turn = 0; turn < 60; turn++) {
    const [path, to] = [pick([..."abc"]), pick([..."abc"])];
    const content = Array.from({ length: 8 }, () => pick(["é", "x", "\r\n", "😀"])).join("");
    await call(
      ...pick([
        ["write_file", { path, content }],
        ["move_file", { from: path, to }],
        ["delete_file", { path }],
        ["replace_in_files", { old_text: "x", new_text: "éx" }],
      ]),
    );
    if ((await snapshot()) !== states.at(-1)) states.push(await snapshot());
  }
  expect(states.length).toBeGreaterThan(25);
  for (const [index, state] of states.slice(0, -1).reverse().entries()) {
    await (index % 2 ? call("undo_changes") : undoTurn(store, "t", files));
    expect(await snapshot()).toBe(state);
  }
  expect(await call("undo_changes")).toBe("error: No file changes are left to undo.");
});

test("undo does not overwrite a later change", async () => {
  const { call, read, root } = toolsOn({ a: "1", b: "1" });
  await call("replace_in_files", { old_text: "1", new_text: "2" });
  writeFileSync(join(root, "a"), "mine");
  expect(await call("undo_changes")).toMatch(/"a" has changed since.*Nothing was undone/);
  expect([read("a"), read("b")]).toEqual(["mine", "2"]);
});

test("a scaffold fills paths and text, and needs every value", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a CI file's own syntax
  const ci = "${{ matrix }}";
  const { call, read } = toolsOn({ "t/{{name}}.js": `export const {{ name }} = '${ci}';` });
  expect(await call("scaffold", { template_path: "t", to: "src" })).toMatch(/needs a value for "name"/);
  await call("scaffold", { template_path: "t", to: "src", values: { name: "tide" } });
  expect(read("src/tide.js")).toBe(`export const tide = '${ci}';`);
});

test("a notebook's cells are read and edited, and the rest of it is kept", async () => {
  const cell = {
    cell_type: "code",
    execution_count: 1,
    id: "a",
    metadata: { tags: ["x"] },
    outputs: [{ text: ["2\n"] }],
    source: ["1 + 1"],
  };
  const { call, read } = toolsOn({
    "n.ipynb": JSON.stringify({ cells: [cell], metadata: { k: 1 }, nbformat: 4, nbformat_minor: 5 }, null, 1),
    x: "{}",
  });
  expect(await call("read_notebook", { path: "n.ipynb" })).toBe("[Cell 1, code]\n1 + 1\nOutput: 2");
  await call("edit_notebook", { path: "n.ipynb", action: "replace", cell: 1, source: "a\nb" });
  await call("edit_notebook", {
    path: "n.ipynb",
    action: "insert",
    cell: 1,
    source: "# T",
    type: "markdown",
  });
  expect(JSON.parse(read("n.ipynb"))).toMatchObject({
    metadata: { k: 1 },
    cells: [
      { cell_type: "markdown", id: "cell-1" },
      { ...cell, execution_count: null, outputs: [], source: ["a\n", "b"] },
    ],
  });
  expect(await call("edit_notebook", { path: "n.ipynb", action: "delete", cell: 3 })).toBe(
    "error: cell must be 1 to 2.",
  );
  expect(await call("read_notebook", { path: "x" })).toMatch(/not a Jupyter notebook/);
});

test("path rules hold through links, searches and patches", async () => {
  const use = [policy([pathRules({ deny: [".env"], readOnly: ["docs/"], ask: ["package.json"] })])];
  const { call, approve, read, root } = toolsOn(
    { ".env": "KEY=secret", "docs/a": "one\n", "package.json": "one\n" },
    { use },
  );
  symlinkSync(".env", join(root, "alias"));
  for (const path of [".env", "docs/../.ENV", "alias"])
    expect(await call("read_file", { path })).toMatch(/off limits/);
  expect(await call("search", { query: "secret" })).not.toContain("KEY");
  expect(await call("list_files")).not.toContain(".env");
  expect(await call("run_code", { code: "files", paths: ["alias"] })).toMatch(/off limits/);
  for (const path of ["docs/a", "package.json"])
    expect(await call("apply_patch", { patch: `--- a/${path}\n+++ b/${path}\n@@\n-one\n+two` })).toMatch(
      /may not be changed/,
    );
  await approve("edit_file", edit("package.json", "one", "two"));
  expect([read("docs/a"), read("package.json")]).toEqual(["one\n", "two\n"]);
});

test("a hunk with no line numbers goes under its heading, or must fit one place", async () => {
  const { call, read } = toolsOn({ "a.py": "def a():\n  pass\ndef b():\n  pass\n" });
  const apply = (head) => call("apply_patch", { patch: `--- a/a.py\n+++ b/a.py\n${head}\n-  pass\n+  go()` });
  expect(await apply("@@")).toMatch(/Hunk 1 fits 2 places in a.py/);
  await apply("@@ def b():");
  expect(read("a.py")).toBe("def a():\n  pass\ndef b():\n  go()\n");
});

test("what git writes is applied, or refused by name", async () => {
  const { call, read, root } = toolsOn({ "q.sql": "-- old\nx\n", mixed: "a\r\nb\nc\r\n" });
  const patch = [
    "diff --git a/__init__.py b/__init__.py\nnew file mode 100644\nindex 0000000..e69de29",
    "diff --git a/run b/run\nnew file mode 100755\n--- /dev/null\n+++ b/run\n@@ -0,0 +1 @@\n+go",
    "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n x",
    "diff --git a/mixed b/mixed\n--- a/mixed\n+++ b/mixed\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c",
  ].join("\n");
  expect(await call("apply_patch", { patch })).not.toMatch(/^error/);
  expect(["__init__.py", "q.sql", "mixed"].map(read)).toEqual(["", "++ new\nx\n", "a\r\nB\nc\r\n"]);
  expect(statSync(join(root, "run")).mode & 0o100).toBe(0o100);
  const chmod = "diff --git a/q.sql b/q.sql\nold mode 100644\nnew mode 100755";
  expect(await call("apply_patch", { patch: chmod })).toMatch(/cannot copy a file, change its mode/);
});

test("a private file stays private when it is moved, or deleted and brought back", async () => {
  const { call, root } = toolsOn({ key: "k" });
  chmodSync(join(root, "key"), 0o600);
  await call("move_file", { from: "key", to: "moved" });
  await call("delete_file", { path: "moved" });
  await call("undo_changes");
  expect(statSync(join(root, "moved")).mode).toBe(0o100600);
});
