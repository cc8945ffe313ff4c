import { getOrCreate } from "../../../core/get-or-create.js";
import { LANGUAGES, type Language, languageOf, stoppedIn } from "./languages.js";
import { type Postings, Vocabulary } from "./vocabulary.js";
import { codesIn, finderOf, folded, type QueryWord, termsOf, wordsOf } from "./words.js";

/** The usual settings of BM25: how soon repeats of a word stop counting, and how much a long text is marked down. */
const [K1, B] = [1.5, 0.75];
const MAX_QUERY_WORDS = 256;

/** How one row matches a query. */
export interface Match {
  row: number;
  /** BM25. */
  score: number;
  /** The part of `score` that its best word gave. */
  best: number;
  /** How many of the query's ids and codes it has exactly. */
  codes: number;
}

export interface Matches {
  /** Those with the most exact codes first, and then by score. */
  matches: Match[];
  /** What a text of the usual length would score, that has each word of the query once. */
  full: number;
  /** How many words of the query count. */
  words: number;
}

/** BM25 over the texts of rows. A query is only words: nothing in it is syntax. */
export class Keywords {
  readonly #vocabulary = new Vocabulary();
  readonly #rows = new Map<number, { length: number; language: Language | undefined }>();
  /** How many rows are in each language, and in none that is known. */
  readonly #languages = new Map<Language | undefined, number>();
  #totalLength = 0;

  constructor(private readonly textAt: (row: number) => string) {}

  add(row: number): void {
    const terms = termsOf(this.textAt(row));
    if (!terms.length) return;
    const language = languageOf(new Set(terms.map(folded)));
    this.#vocabulary.add(row, terms);
    this.#rows.set(row, { length: terms.length, language });
    this.#count(language, 1, terms.length);
  }

  /** Call it while the row still has its text. */
  remove(row: number): void {
    const known = this.#rows.get(row);
    if (!known) return;
    this.#vocabulary.remove(row, termsOf(this.textAt(row)));
    this.#rows.delete(row);
    this.#count(known.language, -1, -known.length);
  }

  search(query: string, accepts: (row: number) => boolean = () => true): Matches {
    const all = [...new Map(wordsOf(query).map((own) => [own.word, own])).values()].slice(0, MAX_QUERY_WORDS);
    const language = languageOf(all.map(({ word }) => folded(word)));
    const possible = language
      ? [language]
      : LANGUAGES.filter((own, index) => !index || this.#languages.has(own));
    const isStopWord = ({ word }: QueryWord) => stoppedIn(folded(word)).some((own) => possible.includes(own));
    // A query of nothing but stop words, such as "the who", means just those.
    const keepsAll = all.every(isStopWord);

    const [matches, usualLength] = [new Map<number, Match>(), this.#totalLength / this.#rows.size];
    let [full, words] = [0, 0];
    for (const word of all) {
      const isStopped = !keepsAll && isStopWord(word);
      if (isStopped && language) continue;
      const postings = this.#rowsWith(word, language);
      const weight = Math.log(1 + (this.#rows.size - postings.size + 0.5) / (postings.size + 0.5));
      if (!isStopped && !word.isWholeName) [full, words] = [full + weight, words + 1];

      for (const [row, count] of postings) {
        const own = this.#rows.get(row) as { length: number; language?: Language };
        // The query's language is not known, and "die" is a stop word in a German text only.
        if (isStopped && (!own.language || stoppedIn(folded(word.word)).includes(own.language))) continue;
        const gain = (weight * count * (K1 + 1)) / (count + K1 * (1 - B + (B * own.length) / usualLength));
        const match = getOrCreate(matches, row, () => ({ row, score: 0, best: 0, codes: 0 }));
        match.score += gain;
        match.best = Math.max(match.best, gain);
      }
    }
    for (const code of codesIn(query)) this.#markExact(code, matches);
    const accepted = [...matches.values()].filter(({ row }) => accepts(row));
    return {
      matches: accepted.sort((a, b) => b.codes - a.codes || b.score - a.score || a.row - b.row),
      full,
      words,
    };
  }

  /** How often each row has the word, in any form that the row's language gives it. */
  #rowsWith({ word, pieces }: QueryWord, ofQuery: Language | undefined): Postings {
    const vocabulary = this.#vocabulary;
    if (pieces) return inAll(pieces.map((piece) => vocabulary.rowsWith(piece)));

    const counts: Postings = new Map();
    const count = (term: string, fits: (language: Language | undefined) => boolean) => {
      for (const [row, times] of vocabulary.rowsWith(term))
        if (fits(this.#rows.get(row)?.language)) counts.set(row, (counts.get(row) ?? 0) + times);
    };
    const spellings = vocabulary.spellingsOf(word);
    for (const term of spellings) count(term, () => true);

    // A text too short to show its language is read in the query's, or else in any.
    const forUnknown = !this.#languages.has(undefined) ? [] : ofQuery ? [ofQuery] : LANGUAGES;
    const forms = new Map<string, Language[]>();
    for (const language of LANGUAGES.filter((own) => this.#languages.has(own) || forUnknown.includes(own)))
      for (const term of vocabulary.formsOf(word, language))
        getOrCreate(forms, term, () => []).push(language);
    for (const [term, languages] of forms) {
      const fitsUnknown = languages.some((language) => forUnknown.includes(language));
      if (!spellings.includes(term))
        count(term, (language) => (language ? languages.includes(language) : fitsUnknown));
    }
    return counts;
  }

  #markExact(code: string, matches: ReadonlyMap<number, Match>): void {
    const hasCode = finderOf(code);
    const pieces = code.toLowerCase().match(/[^-_./@:#+]+/g) ?? [];
    for (const row of inAll(pieces.map((piece) => this.#vocabulary.rowsWith(piece))).keys()) {
      const match = matches.get(row);
      if (match && hasCode(this.textAt(row))) match.codes++;
    }
  }

  #count(language: Language | undefined, rows: number, length: number): void {
    const count = (this.#languages.get(language) ?? 0) + rows;
    if (count) this.#languages.set(language, count);
    else this.#languages.delete(language);
    this.#totalLength += length;
  }
}

/** The rows that are in each list, with their least count. */
function inAll(lists: readonly Postings[]): Postings {
  const [shortest = [], ...others] = lists.toSorted((a, b) => a.size - b.size);
  const counts = Array.from(
    shortest,
    ([row, count]) => [row, Math.min(count, ...others.map((list) => list.get(row) ?? 0))] as const,
  );
  return new Map(counts.filter(([, count]) => count));
}
