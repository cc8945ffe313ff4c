import { stripVTControlCharacters } from "node:util";
import { Lexer } from "marked";
import { afterEach, expect, test, vi } from "vitest";
import { randomCuts } from "../../../../src/adapters/providers/wire.fixture.js";
import { seeded } from "../../../../src/core/random.fixture.js";
import { MAX_BLOCK_CHARS } from "../../../markdown/stream.js";
import { HARD_TEXTS, wordsIn } from "../../../markdown/texts.fixture.js";
import { TerminalMarkdown } from "./markdown.js";

afterEach(() => vi.restoreAllMocks());

const piecesOf = (text, length) => text.match(new RegExp(`.{1,${length}}`, "gs"));

/** What is printed in the end, with a frame drawn after each piece. */
function printed(pieces, onFrame = () => {}) {
  const markdown = new TerminalMarkdown();
  const parts = pieces.map((piece) => {
    const finished = markdown.write(piece);
    onFrame(markdown.pending, piece);
    return finished && `${finished}\n`;
  });
  return stripVTControlCharacters(parts.join("") + markdown.end());
}

test.each(Object.keys(HARD_TEXTS))(
  "%s of any size is shown whole, with bounded work for each character",
  (name) => {
    const { lex } = Lexer.prototype;
    let [read, longestRead, longestFrame] = [0, 0, 0];
    vi.spyOn(Lexer.prototype, "lex").mockImplementation(function (text) {
      read += text.length;
      longestRead = Math.max(longestRead, text.length);
      return lex.call(this, text);
    });
    const text = HARD_TEXTS[name](6000);
    const shown = printed(piecesOf(text, 200), (frame) => {
      longestFrame = Math.max(longestFrame, frame.length);
    });
    expect(wordsIn(shown)).toBe(wordsIn(text));
    expect(shown.length / text.length).toBeLessThan(4);
    expect(read / text.length).toBeLessThan(12);
    expect(wordsIn(printed([text]))).toBe(wordsIn(text));
    expect(longestRead).toBeLessThanOrEqual(MAX_BLOCK_CHARS);
    expect(longestFrame).toBeLessThanOrEqual(4000);
  },
);

test.each(["a code block", "a list", "a paragraph"])("the newest word of %s is always in view", (name) => {
  const pieces = HARD_TEXTS[name](400).match(/.*?w\d+/gs);
  printed(pieces, (frame, piece) => expect(frame).toContain(wordsIn(piece)));
});

test("a code block that is read in parts stays one code block, and ends at its fence", () => {
  const lines = Array.from({ length: 9000 }, (_, index) => `# *${index}*`);
  const text = `~~~\n${lines.join("\n")}\n~~~\n\n**Done**`;
  expect(printed(piecesOf(text, 200))).toBe(`  ${lines.join("\n  ")}\n\nDone`);
});

test("a character is not split where a long word is cut", () => {
  const text = `a${"😀".repeat(MAX_BLOCK_CHARS)}`;
  const shown = printed([text]);
  expect([shown.isWellFormed(), shown.replaceAll("\n", "") === text]).toEqual([true, true]);
});

test("however a text arrives, it is printed as if it had been read whole", () => {
  const blocks = [
    "# Title",
    "Some *text*\r\nand `more`",
    "1. one\n\n1. two\n   - inner",
    "```\ncode\n\n# no title\n```",
    "| a | b |\n|---|---|\n| 1 | 22 |",
    "> quoted\nlazily",
    "Title\n===",
    "---",
  ];
  const random = seeded(1);
  for (let round = 0; round < 100; round++) {
    const pick = () => blocks[random.below(blocks.length)] + "\n".repeat(1 + random.below(3));
    const text = Array.from({ length: 6 }, pick).join("");
    const whole = Lexer.lex(text).map(({ raw }) => printed([raw]));
    expect(printed(randomCuts(text, random.below)), text).toBe(whole.filter(Boolean).join("\n\n"));
  }
});

test("no kind of block passes on a control character", () => {
  const text = "X &#7;\n\n# X\n\n`X` [X](<X&#7;>)\n\n```\nX\n```\n\n|X&#7;|\n|-|\n\n<p>X\n\n[a]: b 'X'";
  const markdown = new TerminalMarkdown();
  const shown = markdown.write(text.replaceAll("X", "\x07")) + markdown.pending + markdown.end();
  expect(shown).toContain("\\u0007");
  expect(shown).not.toContain("\x07");
});
