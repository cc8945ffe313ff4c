import MiniSearch from "minisearch";
import type { Scored } from "./nearest.js";

/** Scripts that put no spaces between words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`;
const WORD = /* @__PURE__ */ new RegExp(
  String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]){1,64}`,
  "gu",
);
const MAX_QUERY_WORDS = 256;

/**
 * A text's words, without case or accents. A name in camel case counts whole and in its parts. In a script
 * without spaces, each character and each pair of neighbours is a word.
 */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
  for (const [word, unspaced] of plain.matchAll(WORD)) {
    if (unspaced) {
      const chars = [...word];
      for (const [index, char] of chars.entries())
        words.push(char, ...(index ? [chars[index - 1] + char] : []));
      continue;
    }
    const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})/u);
    for (const part of parts.length > 1 ? [word, ...parts] : parts) words.push(part.toLowerCase());
  }
  return words;
}

/** BM25 over the texts of rows. A query is only words: nothing in it is syntax. */
export class Keywords {
  readonly #index = new MiniSearch<{ id: number; text: string }>({
    fields: ["text"],
    tokenize: wordsOf,
    processTerm: (word) => word,
    autoVacuum: false,
  });

  add(row: number, text: string | undefined): void {
    if (text) this.#index.add({ id: row, text });
  }

  remove(row: number, text: string | undefined): void {
    if (text) this.#index.remove({ id: row, text });
  }

  search(query: string, k: number, accepts?: (row: number) => boolean): Scored[] {
    const found = this.#index.search(query, {
      tokenize: (text) => [...new Set(wordsOf(text))].slice(0, MAX_QUERY_WORDS),
      filter: accepts && (({ id }) => accepts(id)),
    });
    return found.slice(0, k).map(({ id, score }) => ({ row: id, score }));
  }
}
