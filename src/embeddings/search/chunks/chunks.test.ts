import { expect, test } from "vitest";
import { roundsOf, seeded } from "../../../core/random.fixture.js";
import { chunksOf } from "./chunks.js";

const prose = (count) => "Some words here. ".repeat(count).trim();
const body = (indent, lines) =>
  Array.from({ length: lines }, (_, n) => (n % 3 === 2 ? "" : `${indent}step(${n});`)).join("\n");

test.each(["notes.md", "program.py"])(
  "the chunks of %s hold all of it, are bounded, and know their line",
  (name) => {
    const random = seeded(2);
    const pieces = [
      "word",
      " ",
      "\n",
      "\n\n",
      ". ",
      "# ",
      "😀😀😀",
      "字。",
      "\n  ",
      "\n```\n",
      "\n===\n",
      "class A {",
      "\n}",
    ];
    for (let round = 0; round < roundsOf(150); round++) {
      const text = Array.from({ length: random.below(200) }, () =>
        random.pick(pieces.slice(0, round % 2 ? 8 : undefined)),
      ).join("");
      const chunks = chunksOf(text, 50, name);
      expect(
        chunks
          .map((chunk) => chunk.text)
          .join("")
          .replace(/\s/g, ""),
      ).toBe(text.replace(/\s/g, ""));
      for (const { text: piece, line } of chunks) {
        expect(piece).toMatch(/^\P{Cs}+$/u);
        expect(piece.length).toBeLessThanOrEqual(round % 2 && name === "notes.md" ? 50 : 300);
        expect(text.split("\n")[line - 1]).toContain(piece.split("\n")[0]);
      }
      expect(chunksOf(`\ufeff${text}`.replaceAll("\n", "\r\n"), 50, name)).toEqual(chunks);
    }
  },
);

test("a heading begins a chunk, stays with its text, and is named by the chunks under it", () => {
  const text = `Guide\n=====\n\n## Install\n\n### Linux\n\n${prose(8)}\n\n${prose(8)}\n\n## Use\nRun it.`;
  expect(
    chunksOf(text, 200).map(({ text, under }) => [text.split("\n")[0].slice(0, 6), under.join(">")]),
  ).toEqual([
    ["Guide", ""],
    ["Some w", "Guide>Install>Linux"],
    ["## Use", "Guide"],
  ]);
});

test.each(["```sh", "~~~", "  ````"])(
  "a block fenced by %s stays whole, and its comments are no headings",
  (fence) => {
    const block = `${fence}\n# build\n${body("", 40)}\n${fence.replace("sh", "")}`;
    const chunks = chunksOf(`# Title\n\n${prose(9)}\n${block}\n\n${prose(9)}`, 200);
    expect(chunks.map(({ text, under }) => [text, under])).toContainEqual([block.trim(), ["Title"]]);
    expect(chunks.at(-1).under).toEqual(["Title"]);
  },
);

test.each([
  ["a.ts", (name) => `/**\n * About it.\n */\nexport function ${name}(\n  a,\n) {\n${body("  ", 30)}\n}`],
  ["a.py", (name) => `# About it.\n@cached\ndef ${name}(a):\n${body("    ", 29)}`],
  ["a.go", (name) => `// About it.\nfunc ${name}() {\n${body("\t", 31)}\n}`],
  ["a.rb", (name) => `def ${name}\n${body("  ", 31)}\nend`],
  ["pasted", (name) => `function ${name}() {\n${body("  ", 31)}\n}`],
])("each function of %s is one chunk", (name, write) => {
  const functions = ["first", "second", "third"].map(write);
  expect(chunksOf(functions.join("\n\n"), 200, name).map(({ text }) => text)).toEqual(functions);
});

test("a long class is cut between its methods, which name it", () => {
  const methods = ["open", "read", "close"].map((name) => `${name}() {\n${body("    ", 16)}\n  }`);
  const chunks = chunksOf(`export class Reader {\n  ${methods.join("\n\n  ")}\n}\n`, 200, "reader.ts");
  expect(chunks.map(({ text }) => methods.findIndex((method) => text.includes(method)))).toEqual([0, 1, 2]);
  expect(chunks[1].under).toEqual(["export class Reader {"]);
});

test.each([
  "---\ntitle: Boiler\n# draft\n---\n\n# Guide",
  "+++\n# draft\n+++\n# Guide",
  "# Guide\n\nx\n\n<!--\n# old\n-->",
])("a # in front matter or a comment is no heading: %j", (start) => {
  const chunks = chunksOf(`${start}\n\nIntro.\n\n## Reset\n\nHold it.`, 800, "a.md");
  expect(chunks.at(-1)).toMatchObject({ text: "## Reset\n\nHold it.", under: ["Guide"] });
  expect(chunks.filter(({ text }) => /^# (?:draft|old)/.test(text))).toEqual([]);
});
