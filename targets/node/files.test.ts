import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesConformance } from "../../src/testing/index.js";
import { localFiles } from "./files.js";
import { workspace } from "./scratch.fixture.js";

for (const { name, run } of filesConformance) test(name, () => run(localFiles(workspace())));

function linked(links: Record<string, string>) {
  const root = workspace({ "dir/file": "inside", "../project-other/secret": "outside" });
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));
  return { root, files: localFiles(root) };
}

test("no link leads outside: to a file, as a parent, dangling or in a chain", async () => {
  const { root, files } = linked({
    file: "../project-other/secret",
    parent: "../project-other",
    dangling: "../project-other/new",
    chain: "dangling",
  });
  for (const path of ["file", "parent/secret", "parent/a/b", "dangling", "dangling/a", "chain"]) {
    for (const work of [
      () => files.read(path),
      () => files.write(path, "x"),
      () => files.makeDirectory(path),
    ]) {
      await expect(work(), path).rejects.toMatchObject({ code: "outside_workspace" });
    }
  }
  await expect(files.remove("parent/secret")).rejects.toMatchObject({ code: "outside_workspace" });
  expect(await files.list(".")).toEqual([{ name: "dir", kind: "directory" }]);

  await files.remove("parent/");
  expect(readdirSync(root)).not.toContain("parent");
  expect(readdirSync(join(root, "../project-other"))).toEqual(["secret"]);
  expect(readFileSync(join(root, "../project-other/secret"), "utf8")).toBe("outside");
});

test("a write goes through a link that stays inside, and keeps the link", async () => {
  const { root, files } = linked({ alias: "dir/file", later: "dir/new" });
  await files.write("alias", "changed");
  await files.write("later", "made");
  expect(lstatSync(join(root, "alias")).isSymbolicLink()).toBe(true);
  expect(["file", "new"].map((name) => readFileSync(join(root, "dir", name), "utf8"))).toEqual([
    "changed",
    "made",
  ]);
  expect(await files.resolve("alias")).toBe("dir/file");
  expect(await files.list(".")).toContainEqual({ name: "alias", kind: "file", link: true });
});

test("the root may be a link, and an absolute path may lie inside it", async () => {
  const { root } = linked({ "../door": "project" });
  const files = localFiles(join(root, "../door"));
  expect(await files.resolve(join(root, "../door/dir/file"))).toBe("dir/file");
});

test("a write keeps the file's mode", async () => {
  const root = workspace({ script: "old" });
  chmodSync(join(root, "script"), 0o751);
  await localFiles(root).write("script", "new");
  expect(statSync(join(root, "script")).mode & 0o777).toBe(0o751);
});

test("a loop of links, a pipe and a bad name are errors", async () => {
  const { root, files } = linked({ a: "b", b: "a" });
  execFileSync("mkfifo", [join(root, "pipe")]);
  await expect(files.read("a")).rejects.toMatchObject({ code: "file_failed" });
  await expect(files.read("pipe")).rejects.toMatchObject({ code: "not_a_file" });
  await expect(files.read("a\0")).rejects.toMatchObject({ code: "invalid_argument" });
  await expect(files.write("n".repeat(300), "")).rejects.toThrow(/ENAMETOOLONG: name too long\.$/);
  expect(await files.list(".")).toHaveLength(1);
});
