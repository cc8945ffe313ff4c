import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { seeded } from "../../../src/core/random.fixture.js";
import { diffOf } from "../../../src/tools/files/change.js";
import { workspace } from "../../node/scratch.fixture.js";
import { Project } from "./project.js";

function projectWith(files, unsaved = {}) {
  const root = workspace(files);
  const buffers = new Map(
    Object.entries(unsaved).map(([path, text]) => [join(root, path), { text, version: 1 }]),
  );
  const editor = {
    readUnsaved: async (file) => ({
      ...buffers.get(file),
      bytes: new TextEncoder().encode(buffers.get(file).text),
    }),
    writeUnsaved: async (file, text, version) =>
      buffers.get(file).version === version && !!buffers.set(file, { text, version: version + 1 }),
  };
  const project = new Project(editor, root);
  project.unsaved.setFiles([...buffers.keys(), join(root, "../outside.txt")]);
  return { project, root, buffer: (path) => buffers.get(join(root, path)) };
}

test("an unsaved file is changed in the editor, and never over what was typed since or by removing it", async () => {
  const { project, root, buffer } = projectWith({ "src/a.txt": "saved" }, { "src/a.txt": "typed é" });
  const { files } = project;
  expect([await files.read("./src/a.txt"), (await files.stat("src/a.txt")).size]).toEqual([
    new TextEncoder().encode("typed é"),
    8,
  ]);
  await files.write("src/a.txt", "changed");
  expect([buffer("src/a.txt").text, readFileSync(join(root, "src/a.txt"), "utf8")]).toEqual([
    "changed",
    "saved",
  ]);

  await files.read("src/a.txt");
  buffer("src/a.txt").version++;
  await expect(files.write("src/a.txt", "late")).rejects.toThrow("has just changed");
  for (const path of ["src", "src/a.txt"])
    await expect(files.remove(path)).rejects.toThrow("unsaved changes");
});

test("the diff view gets both sides of any change, and nothing once the file is another", async () => {
  const { pick } = seeded(28);
  const text = () =>
    Array.from(
      { length: pick([1, 2, 9, 30]) },
      () => pick(["a", "", "-- b", "++ c", "@@", "\\ é"]) + pick(["\n", "\n", "\r\n", ""]),
    ).join("");
  const names = ["a.txt", "my notes.md", "ü/ß.js", 'say "hi".txt'];
  for (let round = 0; round < 60; round++) {
    const changes = names
      .map((path) => ({
        path,
        before: pick([text(), text(), undefined]),
        after: pick([text(), text(), undefined]),
      }))
      .filter(({ before, after }) => before !== after);
    const files = changes.flatMap(({ path, before }) => (before === undefined ? [] : [[path, before]]));
    const { project } = projectWith(Object.fromEntries(files));
    expect(await project.changesIn(changes.map(diffOf).join(""))).toEqual(changes);
  }
  const { project } = projectWith({ "a.txt": "zero\none\n" });
  expect(await project.changesIn(diffOf({ path: "a.txt", before: "one\n", after: "two\n" }))).toEqual([]);
});

test("nothing is taken from a file of credentials, or from outside the folder", async () => {
  const { project, root } = projectWith({
    ".env": "A=1",
    deploy: "-----BEGIN PRIVATE KEY-----\n",
    "a.js": "1",
  });
  const shown = [".env", "deploy", "../b.js", "a.js"].map((path) => project.shownPath(join(root, path)));
  expect(await Promise.all(shown)).toEqual([undefined, undefined, undefined, "a.js"]);
});
