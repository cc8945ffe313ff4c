import { getOrCreate } from "../../../core/get-or-create.js";
import type { Language } from "./languages.js";
import { folded } from "./words.js";

/** How often each row has a term. */
export type Postings = Map<number, number>;

const startOf = (term: string) => folded(term).slice(0, 2);

/**
 * The terms of an index, as they were written. A word's other forms are found when it is asked for, among the
 * terms that begin as it does. So adding a text stems nothing, and needs no knowledge of its language.
 */
export class Vocabulary {
  readonly #postings = new Map<string, Postings>();
  /** Each term with its folded form, by the first two letters of that. */
  readonly #byStart = new Map<string, Map<string, string>>();

  add(row: number, terms: readonly string[]): void {
    for (const term of terms) {
      const postings = getOrCreate(this.#postings, term, () => {
        getOrCreate(this.#byStart, startOf(term), () => new Map()).set(term, folded(term));
        return new Map();
      });
      postings.set(row, (postings.get(row) ?? 0) + 1);
    }
  }

  remove(row: number, terms: readonly string[]): void {
    for (const term of terms) {
      const postings = this.#postings.get(term);
      if (!postings?.delete(row) || postings.size) continue;
      this.#postings.delete(term);
      this.#byStart.get(startOf(term))?.delete(term);
    }
  }

  rowsWith(term: string): Postings {
    return this.#postings.get(term) ?? new Map();
  }

  /** The terms that are this word, with any accents. */
  spellingsOf(word: string): string[] {
    const plain = folded(word);
    return this.#beginningWith(plain).flatMap(([term, own]) => (own === plain ? term : []));
  }

  /** The terms that have this word's stem in a language. */
  formsOf(word: string, { stem }: Language): string[] {
    if (!/^\p{L}{3,}$/u.test(word)) return [];
    // A stemmer expects accents, and people may type none.
    const stemsOf = (term: string) => [folded(stem(term)), stem(folded(term))];
    const stems = stemsOf(word);
    // The last letter of a stem may be one that the word does not have, as in "retri" for "retry".
    const length = Math.max(2, Math.min(...stems.map((own) => own.length)) - 1);
    const near = this.#beginningWith(folded(word).slice(0, length));
    return near.flatMap(([term]) => (stemsOf(term).some((own) => stems.includes(own)) ? term : []));
  }

  #beginningWith(start: string): [term: string, plain: string][] {
    return [...(this.#byStart.get(start.slice(0, 2)) ?? [])].filter(([, plain]) => plain.startsWith(start));
  }
}
