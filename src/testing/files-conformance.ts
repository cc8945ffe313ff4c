import type { Files } from "../core/ports/files.js";
import { assert, assertEqual, assertRejects, suiteOf } from "./conformance.js";

const textAt = async (files: Files, path: string) => new TextDecoder().decode(await files.read(path));

/** The tests that a `Files` of your own must pass. Give each case an empty workspace. */
export const filesConformance = /* @__PURE__ */ suiteOf<Files>({
  async "reads back text as UTF-8, and bytes as they are"(files) {
    await files.write("ü 文.txt", "a\r\n🙂");
    assertEqual(await textAt(files, "ü 文.txt"), "a\r\n🙂");
    const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);
    await files.write("bytes", bytes.subarray(1));
    assertEqual([...(await files.read("bytes"))], [...bytes.subarray(1)]);
  },

  async "replaces a whole file, and leaves nothing else behind"(files) {
    await files.write("a", "a long text");
    await files.write("a", "");
    assertEqual(await textAt(files, "a"), "");
    assertEqual(await files.list("."), [{ name: "a", kind: "file" }]);
  },

  async "never shows half a write"(files) {
    const versions = ["a", "b", "c", "d"].map((letter) => letter.repeat(200_000));
    await files.write("a", versions[0] as string);
    const seen = await Promise.all(
      versions.flatMap((text) => [textAt(files, "a"), files.write("a", text).then(() => textAt(files, "a"))]),
    );
    assert(
      seen.every((text) => versions.includes(text)),
      "each read to return one whole version",
    );
  },

  async "describes files and the folders that a write created"(files) {
    await files.write("a/b/c.txt", "é");
    const [file, folder] = [await files.stat("a/b/c.txt"), await files.stat("a/b")];
    assertEqual([file?.kind, file?.size, folder?.kind, folder?.size], ["file", 2, "directory", 0]);
    assert(Math.abs((file?.modifiedAt ?? 0) - Date.now()) < 600_000, "modifiedAt to be about now");
    assertEqual((await files.stat("."))?.kind, "directory");
    assertEqual([await files.stat("missing"), await files.stat("a/b/c.txt/d")], [undefined, undefined]);
  },

  async "lists a folder's own entries by name"(files) {
    for (const path of ["b", "a/inner", "C", ".hidden"]) await files.write(path, "");
    const entries = (await files.list(".")).map(({ name, kind }) => `${name} ${kind}`);
    assertEqual(entries, [".hidden file", "C file", "a directory", "b file"]);
  },

  async "makes a folder, also twice"(files) {
    await files.makeDirectory("a/b");
    await files.makeDirectory("a/b");
    assertEqual(await files.list("a"), [{ name: "b", kind: "directory" }]);
    assertEqual(await files.list("a/b"), []);
  },

  async "removes files, folders and nothing, but not the root"(files) {
    for (const path of ["a/b/c", "ab", "d"]) await files.write(path, "");
    for (const path of ["a", "d", "missing", "missing/too"]) await files.remove(path);
    for (const root of [".", "", "ab/.."]) await assertRejects(files.remove(root), "invalid_argument");
    assertEqual(await files.list("."), [{ name: "ab", kind: "file" }]);
  },

  async "gives each path one spelling"(files) {
    const paths = [".", "", "./a//b/", "a/../b", "..a"];
    assertEqual(await Promise.all(paths.map((path) => files.resolve(path))), [".", ".", "a/b", "b", "..a"]);
    await files.write("./a/../b", "text");
    assertEqual(await textAt(files, "b"), "text");
  },

  async "names what is missing or of the wrong kind"(files) {
    await files.write("folder/file", "kept");
    await assertRejects(files.read("missing"), "file_not_found");
    await assertRejects(files.list("missing"), "file_not_found");
    await assertRejects(files.read("folder"), "not_a_file");
    await assertRejects(files.write("folder", ""), "not_a_file");
    await assertRejects(files.list("folder/file"), "not_a_directory");
    await assertRejects(files.write("folder/file/below", ""), "not_a_directory");
    await assertRejects(files.makeDirectory("folder/file"), "not_a_directory");
    assertEqual(await textAt(files, "folder/file"), "kept");
  },

  async "refuses paths that lead outside"(files) {
    await assertRejects(files.resolve("/victor-conformance"), "outside_workspace");
    for (const path of ["../victor-conformance", "a/../../victor-conformance"]) {
      for (const method of ["resolve", "stat", "read", "list", "makeDirectory", "remove"] as const) {
        await assertRejects(files[method](path), "outside_workspace");
      }
      await assertRejects(files.write(path, ""), "outside_workspace");
    }
  },
});
