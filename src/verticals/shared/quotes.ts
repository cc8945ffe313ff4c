const LEAST_LETTERS = 8;

/** A number with its sign and point, a comparison before one, a character of a script with no spaces, or a word. */
const WORD =
  /(?:(?<![\p{L}\p{N}-])-)?\d+(?:[.,]\d+)*|[<>≤≥](?==? ?-?\d)|[%\p{Sc}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}])+/gu;

/** Models and PDFs both change spacing, case and quotation marks, so those do not count. Nor does a link's address. */
const wordsOf = (text: string): string[] =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\]\([^()\n]*\)/g, "")
    .replace(/\\/g, "")
    .replace(/[−–]/g, "-")
    // 1,5 is 1.5, but 1,500 may not be 1.500.
    .replace(/(?<=\d),(?=\d)(?!\d{3}(?!\d))/g, ".")
    .match(WORD) ?? [];

/** Whether a source really says this, in whole words. A few letters would be found anywhere, so they do not count. */
export function isQuoted(quote: string, source: string): boolean {
  const words = wordsOf(source);
  const [wanted, whole] = [wordsOf(quote).join(""), words.join("")];
  if (!wanted || wanted.length < Math.min(LEAST_LETTERS, whole.length)) return false;
  const edges = new Set([0]);
  let length = 0;
  for (const word of words) {
    length += word.length;
    edges.add(length);
  }
  return [...edges].some((start) => edges.has(start + wanted.length) && whole.startsWith(wanted, start));
}

/** Text that stays on its line, and is never Markdown or HTML. */
export const literal = (text: string) =>
  text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>|!#]/g, "\\$&");
