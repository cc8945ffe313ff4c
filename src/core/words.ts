/** Words in these scripts have no space between them, or take their endings with none, so a part is found too. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const LETTER = `(?:\\d|(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])`;

/** One spelling for texts that differ only in letter case, spacing, or how a character is encoded. */
export const plainText = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

/** Whether `text` has these whole words. "4" is not in "42", "4.5" or "-4", and "C" is not in "Can" or "C#". */
export function hasWords(text: string, words: string): boolean {
  const wanted = [...plainText(words)];
  const isLetter = (character = "") => new RegExp(LETTER, "u").test(character);
  const before = isLetter(wanted[0]) ? `(?<!${LETTER}|\\d[.,](?=\\d)|(?<!${LETTER})[-−](?=\\d))` : "";
  const after = isLetter(wanted.at(-1)) ? `(?!${LETTER}|(?<=\\d)[.,]\\d|(?<=\\p{L})(?:#|\\+\\+))` : "";
  const escaped = wanted
    .join("")
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/(?<=\p{L})[ -](?=\p{L})/gu, "[ -]");
  return new RegExp(before + escaped + after, "u").test(plainText(text));
}
