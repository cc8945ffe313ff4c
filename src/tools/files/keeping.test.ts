// What an edit keeps: the encoding, the mark, and every byte of the lines that it does not touch.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { roundsOf, seeded } from "../../core/random.fixture.js";
import { toolsOn } from "../tools.fixture.js";

const SAVERS = {
  utf8: (text) => Buffer.from(text),
  marked: (text) => Buffer.from(`\ufeff${text}`),
  little: (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  big: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ansi: (text) => Buffer.from(text, "latin1"),
};

function folderWith(contents) {
  const tools = toolsOn(contents);
  return { ...tools, bytes: (path) => readFileSync(join(tools.root, path)) };
}

/** Each changes the lines `old`, which begin at line `at` of `lines`, to `next`. */
const EDITS = {
  edit_file: ({ path, old, next }) => ({ path, old_text: old.join("\n"), new_text: next.join("\n") }),
  edit_files: (edit) => ({ edits: [EDITS.edit_file(edit)] }),
  replace_in_files: (edit) => EDITS.edit_file(edit),
  write_file: ({ path, lines, at, old, next, isOpen }) => ({
    path,
    content: lines.toSpliced(at, old.length, ...next).join("\n") + (isOpen ? "" : "\n"),
  }),
  apply_patch: ({ path, lines, at, old, next }) => ({
    patch: [
      `--- a/${path}\n+++ b/${path}\n@@ -${at + 1} +${at + 1} @@`,
      ...old.map((line) => `-${line}`),
      ...next.map((line) => `+${line}`),
      ` ${lines[at + old.length]}`,
    ].join("\n"),
  }),
};

test.each(Object.keys(EDITS))("%s changes no byte outside the edited lines", async (name) => {
  const { below, pick } = seeded(19);
  const edits = Array.from({ length: roundsOf(40) }, (_, round) => {
    const lines = Array.from({ length: 4 + below(6) }, (_, line) => `${pick(["", "\t"])}Zeile ${line} für`);
    const endings = lines.map(() => pick(["\n", "\r\n", "\r\n", "\r"]));
    const isOpen = !below(3);
    if (isOpen) endings[lines.length - 1] = "";
    const at = below(lines.length - 2);
    const old = lines.slice(at, at + 1 + below(2));
    const next = old.map((_, line) => `née ${line}`);
    const save = pick(Object.values(SAVERS));
    const saved = (own) => save(own.map((line, index) => line + endings[index]).join(""));
    const after = saved(lines.toSpliced(at, old.length, ...next));
    return { path: `f${round}`, lines, at, old, next, isOpen, before: saved(lines), after };
  });
  const { call, bytes } = folderWith(Object.fromEntries(edits.map(({ path, before }) => [path, before])));
  for (const edit of edits) {
    expect(await call(name, EDITS[name](edit))).not.toMatch(/^error/);
    expect(bytes(edit.path).toString("latin1")).toBe(edit.after.toString("latin1"));
  }
});

test.each([
  ["apply_patch", { patch: "--- a/a\n+++ b/a\n@@ -2,2 +2,1 @@\n-\n \n b" }, "a\r\n\nb\r\nc"],
  ["apply_patch", { patch: "--- a/a\n+++ b/a\n@@ -4 +4 @@\n b\n+new" }, "a\r\n\r\n\nb\r\nnew\r\nc"],
  ["edit_file", { path: "a", old_text: "a\n\n\nb", new_text: "top\na\n\n\nb" }, "top\r\na\r\n\r\n\nb\r\nc"],
  ["write_file", { path: "a", content: "\n\nb\nc\nd\n" }, "\r\n\nb\r\nc\r\nd\r\n"],
  ["replace_in_files", { old_text: "^(b)$", new_text: "$1\n$1", regex: true }, "a\r\n\r\n\nb\r\nb\r\nc"],
])("%s adds and removes lines among mixed endings", async (name, args, expected) => {
  const { call, read } = toolsOn({ a: "a\r\n\r\n\nb\r\nc" });
  await call(name, args);
  expect(read("a")).toBe(expected);
});

test("text that the encoding cannot hold, or that would be misread in it, is refused", async () => {
  const before = SAVERS.ansi("Müller\n");
  const { call, bytes } = folderWith({ a: before, b: "Müller\n" });
  expect(await call("replace_in_files", { old_text: "Müller", new_text: "Łukasz" })).toMatch(
    /^error: "a" is saved as windows-1252, which cannot hold "Ł"/,
  );
  expect(await call("write_file", { path: "a", content: "Ã©" })).toMatch(/^error: .*would be misread/);
  expect([bytes("a"), bytes("b").toString()]).toEqual([before, "Müller\n"]);
});

test("a result names an encoding that was guessed, and no other", async () => {
  const { call } = toolsOn({ a: SAVERS.ansi("Müller £40\n"), b: SAVERS.big("Müller €5\n") });
  const note = "\n[a was read as Windows-1252, not as UTF-8.]";
  expect(await call("read_file", { path: "a" })).toBe(`Müller £40${note}`);
  expect(await call("read_file", { path: "b" })).toBe("Müller €5");
  expect(await call("search", { query: "müller" })).toBe(`a:1: Müller £40\nb:1: Müller €5${note}`);
  expect(await call("edit_file", { path: "a", old_text: "£", new_text: "€" })).toBe(`Edited a.${note}`);
});

test.each(Object.keys(SAVERS))(
  "conflicts, templates and undo keep a file that is saved as %s",
  async (kind) => {
    const save = SAVERS[kind];
    const before = save("é\n<<<<<<< a\r\nx\r\n=======\r\ny\r\n>>>>>>> b\r\nz\n");
    const { call, bytes } = folderWith({ a: before, "template/t": save("é {{name}}\r\n") });
    await call("resolve_conflict", { path: "a", keep: "text", text: "ü\nö" });
    expect(bytes("a")).toEqual(save("é\nü\r\nö\r\nz\n"));
    await call("undo_changes", {});
    expect(bytes("a")).toEqual(before);
    await call("scaffold", { template_path: "template", to: "made", values: { name: "ü" } });
    expect(bytes("made/t")).toEqual(save("é ü\r\n"));
  },
);

test("a notebook's edit leaves the other cells and the metadata as they were spelt", async () => {
  const kept =
    '{"cell_type": "code", "source": ["\\u00e9 ]}"], "metadata": {"n": 1.0, "id": 12345678901234567890}}';
  const text = `{\r\n "metadata": {"cells": [{}]},\n "cells": [\r\n  ${kept}\r\n ]\r\n}`;
  const { call, bytes } = folderWith({ "n.ipynb": SAVERS.little(text) });
  const edit = (action, cell, source) => call("edit_notebook", { path: "n.ipynb", action, cell, source });
  await edit("insert", 1, "a");
  await edit("insert", 3, "b");
  await edit("replace", 3, "c");
  const { cells } = JSON.parse(bytes("n.ipynb").toString("utf16le").slice(1));
  expect(cells.map(({ source }) => source[0])).toEqual(["a", "é ]}", "c"]);
  await edit("delete", 3);
  await edit("delete", 1);
  expect(bytes("n.ipynb")).toEqual(SAVERS.little(text));
});
