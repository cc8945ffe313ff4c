const LEAST_LETTERS = 8;

/** Only letters and digits count, since models and PDFs both change spacing, case and quotation marks. A number keeps its point. */
const letters = (text: string) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\d)[.,](?=\d)/g, "·")
    .replace(/[^\p{L}\p{N}·]+/gu, "");

/** Whether a source really says this. A few letters would be found anywhere, so they do not count. */
export function isQuoted(quote: string, source: string): boolean {
  const [wanted, whole] = [letters(quote), letters(source)];
  return wanted.length >= Math.min(LEAST_LETTERS, whole.length) && !!wanted && whole.includes(wanted);
}

/** Text that stays on its line, and is never Markdown or HTML. */
export const literal = (text: string) =>
  text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>|!#]/g, "\\$&");
