import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { applyPatch } from "diff";
import { expect, test } from "vitest";
import { seeded } from "../../core/random.fixture.js";
import { toolsOn } from "../tools.fixture.js";
import { replaceOnce } from "./edit-file.js";

test("write_file creates folders, and keeps the style of a file that it replaces", async () => {
  const { call, read } = toolsOn({ windows: "\ufeffa\r\n" });
  expect(await call("write_file", { path: "a/b.txt", content: "x\n" })).toBe("Created a/b.txt.");
  expect(await call("write_file", { path: "windows", content: "b\nc\n" })).toBe("Replaced windows.");
  expect(await call("write_file", { path: "folder/", content: "" })).toMatch(/^error: .*needs a file name/);
  expect([read("a/b.txt"), read("windows")]).toEqual(["x\n", "\ufeffb\r\nc\r\n"]);
});

test("edit_file keeps the mark and line endings, and takes $ literally", async () => {
  const { call, read } = toolsOn({ a: "\ufeffone\r\ntwo\r\nthree\nfour" });
  expect(await call("edit_file", { path: "a", old_text: "one\ntwo", new_text: "$&\n1\n2" })).toBe(
    "Edited a.",
  );
  expect(read("a")).toBe("\ufeff$&\r\n1\r\n2\r\nthree\nfour");
});

test("an edit changes nothing outside its match, whatever the line endings", () => {
  const { below, pick } = seeded(7);
  const noise = () => Array.from({ length: below(12) }, () => pick(["a", "🙂", "\n", "\r\n", "\r"])).join("");
  for (let round = 0; round < 500; round++) {
    const [before, after, ending] = [noise(), noise(), pick(["\n", "\r\n", "\r"])];
    expect(replaceOnce(`${before}X${ending}Y${after}`, "X\nY", "1\n2")).toBe(`${before}1${ending}2${after}`);
  }
});

test("an edit that cannot be made says why, and changes nothing", async () => {
  const text = "start\nif (ok) {\n  retries = 3;\n}\naaa\nstart\n";
  const { call, read } = toolsOn({ a: text, binary: Uint8Array.of(0x61, 0) });
  const edit = (old_text: string, path = "a") => call("edit_file", { path, old_text, new_text: "x" });
  expect(await edit("if (ok) {\nretries = 5;")).toBe(
    "error: old_text is not in the file. The nearest text is at line 2:\nif (ok) {\n  retries = 3;",
  );
  expect(await edit("start")).toMatch(/^error: .*more than once \(line 1, 6\)/);
  expect(await edit("aa")).toMatch(/^error: .*more than once \(line 5\)/);
  expect(await edit("")).toMatch(/^error: old_text is empty/);
  expect(await edit("a", "binary")).toMatch(/^error: .*is not text/);
  expect(read("a")).toBe(text);
});

test("nothing is written into .git or .victor, or outside", async () => {
  const { call, read, root } = toolsOn({ ".git/config": "kept", "data/project.db": "kept" });
  symlinkSync(".git", join(root, "alias"));
  symlinkSync(".git/hook", join(root, "dangling"));
  symlinkSync("data", join(root, ".victor"));
  const paths = [".git/config", "x/../.git/config", "alias/config", ".victor/project.db", "data/project.db"];
  for (const path of [...paths, "dangling", ".GIT/config", "sub/.git", join(root, ".git/config")]) {
    expect(await call("write_file", { path, content: "x" }), path).toMatch(
      /^error: .*(?:may not change|no tool reads or changes it)/,
    );
  }
  for (const path of paths) {
    expect(await call("edit_file", { path, old_text: "kept", new_text: "x" })).toMatch(
      /may not change|no tool reads or changes it/,
    );
  }
  expect(await call("write_file", { path: "../out", content: "x" })).toMatch(/outside the workspace/);
  expect([read(".git/config"), read("data/project.db")]).toEqual(["kept", "kept"]);
  expect(await call("write_file", { path: ".github/.gitignore", content: "" })).toMatch(/^Created/);
});

test("with approval a call pauses on its diff, and a call that would fail asks nobody", async () => {
  const big = (word: string) => Array.from({ length: 1500 }, (_, index) => word + index).join("\n");
  const { call, preview, root } = toolsOn({ a: "one\ntwo\n", big: big("old") }, { needsApproval: true });
  expect(await preview("edit_file", { path: "a", old_text: "two", new_text: "2" })).toBe(
    "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
  );
  expect(await preview("write_file", { path: "new", content: "x\n" })).toMatch(
    /^--- \/dev\/null\n.*\n\+x\n$/s,
  );
  expect(applyPatch(big("old"), await preview("write_file", { path: "big", content: big("new") }))).toBe(
    big("new"),
  );
  expect(await preview("shell", { command: "touch new" })).toBe("touch new");
  expect(existsSync(join(root, "new"))).toBe(false);
  expect(await call("edit_file", { path: "a", old_text: "six", new_text: "6" })).toMatch(/^error: /);
  expect(await call("read_file", { path: "a" })).toBe("one\ntwo");
});
