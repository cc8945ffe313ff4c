import { expect, test } from "vitest";
import { seeded } from "../../core/random.fixture.js";
import { decodeFile, decodeText, encodeFile, encodingNote } from "./encoding.js";

const utf8 = (text) => new TextEncoder().encode(text);
const wide = (text, isLittle) =>
  Uint8Array.from(
    `\ufeff${text}`.split("").flatMap((unit) => {
      const pair = [unit.charCodeAt(0) >> 8, unit.charCodeAt(0) & 255];
      return isLittle ? pair.reverse() : pair;
    }),
  );
const ansi = (text) =>
  Uint8Array.from(text, (letter) => ({ "€": 0x80, "’": 0x92 })[letter] ?? letter.charCodeAt(0));

const WESTERN = ["café", "é", "€5", "it’s", "Müller owes £40\r\n", `${"plain line\n".repeat(30_000)}Köln\n`];
const OTHERS = [
  "",
  "plain",
  "日本 🙂",
  "a real \ufffd",
  "BMI,größe\n",
  "\x1b[31mred\x1b[0m",
  "# coding: cp1252\né",
  '<?xml version="1.0" encoding="utf-16"?><a/>\n',
];

test.each([
  ["utf-8", false, utf8, [...WESTERN, ...OTHERS]],
  ["utf-8", true, (text) => utf8(`\ufeff${text}`), [...WESTERN, ...OTHERS]],
  ["utf-16le", true, (text) => wide(text, true), [...WESTERN, ...OTHERS]],
  ["utf-16be", true, (text) => wide(text, false), [...WESTERN, ...OTHERS]],
  ["windows-1252", false, ansi, WESTERN],
])("%s (mark: %s) is read, and written back as it was", (encoding, hasMark, save, texts) => {
  for (const text of texts) {
    const bytes = save(text);
    const file = decodeFile(bytes);
    expect(file).toEqual({ text, encoding, hasMark });
    expect(encodeFile(file).join()).toBe(bytes.join());
  }
});

test("any valid UTF-8 is read as UTF-8", () => {
  const { below, pick } = seeded(19);
  const pieces = [..."aZ 1\n\t\x1b\x07\x0c\x7f+-~{}éÃ©€ß日🙂\u0085", "BM", "+AGE-"];
  for (let round = 0; round < 1000; round++) {
    const text = Array.from({ length: below(12) }, () => pick(pieces)).join("");
    expect(decodeFile(utf8(text))).toEqual({ text, encoding: "utf-8", hasMark: false });
    expect(decodeText(utf8(`<meta charset=latin1>${text}`))).toBe(`<meta charset=latin1>${text}`);
  }
});

test("only a guess has a note", () => {
  expect(encodingNote("a.txt", decodeFile(ansi("café")))).toContain("read as Windows-1252");
  expect(encodingNote("a.txt", decodeFile(wide("café", true)))).toBeUndefined();
});

test.each([
  ["an image", Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0)],
  ["UTF-16 without a mark", wide("some text", true).slice(2)],
  ["UTF-16 that is cut", wide("text", true).slice(0, -1)],
  ["a UTF-8 mark before other bytes", Uint8Array.of(0xef, 0xbb, 0xbf, 0xe9, 0x20)],
])("%s is refused", (_, bytes) => {
  expect(() => decodeText(bytes)).toThrow(/^It is binary/);
});
