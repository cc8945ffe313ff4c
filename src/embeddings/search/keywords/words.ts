// How a text is cut into words.
import escapeRegExp from "escape-string-regexp";

/** Scripts that put no spaces between words. Korean has spaces, but joins its particles to the word before. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`;
const RUN = /* @__PURE__ */ new RegExp(
  String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]){1,64}`,
  "gu",
);
/** Where a name in code has a new part: `parse|Config`, `CSV|Reader`, `utf|8`. The plural in `userIDs` is no part. */
const NEW_PART = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/u;
/** The vowel marks of Hebrew and Arabic, and the stroke that stretches an Arabic word. People type without them. */
const VOWEL_MARKS = /[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]|[\u064b-\u0652\u0670]|\u0640/g;
/** Letters that do not come apart into a plain one and an accent. */
const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

/** No language stacks more accents than this, and normalising a stack takes the square of its height. */
const EXCESS_MARKS = /(\p{M}{30})\p{M}+/gu;

const normalised = (text: string) =>
  text.replace(EXCESS_MARKS, "$1").normalize("NFKC").replace(VOWEL_MARKS, "");

const MAX_QUERY_LENGTH = 10_000;
const asQuery = (query: string) => normalised(query.slice(0, MAX_QUERY_LENGTH));

/** A word of small letters, without its accents. */
export function folded(word: string): string {
  if (/^[ -~]*$/.test(word)) return word;
  return word
    .normalize("NFD")
    .replace(/[\u0300-\u036f]|[\u0653-\u0655]/g, "")
    .normalize("NFC")
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] as string);
}

function pairsIn(run: string): string[] {
  const characters = [...run];
  return characters.slice(1).map((character, index) => characters[index] + character);
}

/**
 * What a text is indexed under, in small letters. A name in code counts whole and in its parts. In a script without
 * spaces, each character and each pair of neighbours counts, so that any word can be found by its pairs.
 */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const [run, unspaced] of normalised(text).matchAll(RUN)) {
    const parts = unspaced ? [...run, ...pairsIn(run)] : run.split(NEW_PART);
    if (!unspaced && parts.length > 1) terms.push(run.toLowerCase());
    for (const part of parts) terms.push(part.toLowerCase());
  }
  return terms;
}

/** One word of a query. */
export interface QueryWord {
  word: string;
  /** In a script without spaces: the terms that a text must all have, to have this word. */
  pieces?: string[];
  /** The whole of a name whose parts are words too. A text gains by having it, and lacks nothing without it. */
  isWholeName?: boolean;
}

let segmenter: Intl.Segmenter | undefined;

export function wordsOf(query: string): QueryWord[] {
  // What an apostrophe joins on is no word: the "s" of "Ana's", the "l" of "l'eau", and all of "don't".
  const text = asQuery(query).replace(
    /(?<!\p{L})\p{L}+n['’]t\b|(?<=\p{L})['’](?:s|d|m|ll|re|ve)\b|(?<!\p{L})(?:[cdjlmnst]|qu)['’](?=\p{L})/giu,
    " ",
  );
  return Array.from(text.matchAll(RUN)).flatMap(([run, unspaced]): QueryWord[] => {
    if (unspaced)
      return unspacedWords(run).map((word) => ({
        word,
        pieces: [...word].length > 1 ? pairsIn(word) : [word],
      }));
    const parts = run.split(NEW_PART).map((part) => ({ word: part.toLowerCase() }));
    return parts.length > 1 ? [{ word: run.toLowerCase(), isWholeName: true }, ...parts] : parts;
  });
}

function unspacedWords(run: string): string[] {
  if (/^\p{sc=Hangul}{2}/u.test(run)) return pairsIn(run);
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return Array.from(segmenter.segment(run), ({ segment }) => segment);
}

const TOKEN = /\p{sc=Latin}(?:#|\+\+)(?![\p{L}\d])|[\p{sc=Latin}\d]+(?:(?:[-_./@:#]+)[\p{sc=Latin}\d]+)*/gu;
/** Shorter ones, such as "2nd", "10am" and "2026", are ordinary words unless they are all of a query. */
const LEAST_CODE_LENGTH = 5;
const MAX_CODES = 8;
/** Such as "ECONNRESET". Only its capitals show that it is a code. */
const CAPITALS = /^[A-Z]+$/;

/** The ids, codes and names from code in a query, such as "INV-2041", "parse_config" and "C#". */
export function codesIn(query: string): string[] {
  const text = asQuery(query);
  const tokens = text.match(TOKEN) ?? [];
  const isAlone = tokens.length === 1 && wordsOf(query).length === wordsOf(tokens[0] as string).length;
  const isShouted = !isAlone && !/\p{Ll}/u.test(text);
  const isCode = (token: string) =>
    (/\d|[_.@]|::|\p{Ll}\p{Lu}/u.test(token) || (CAPITALS.test(token) && !isShouted)) &&
    (isAlone || token.length >= LEAST_CODE_LENGTH) &&
    token.length <= 200;
  return tokens.filter((token) => /[#+]$/.test(token) || isCode(token)).slice(0, MAX_CODES);
}

/** Tells whether a text has this very code, and not only a longer one that holds it. */
export function finderOf(code: string): (text: string) => boolean {
  const edge = String.raw`[\p{sc=Latin}\d_]`;
  const source = String.raw`(?<!${edge})${escapeRegExp(code)}(?!${edge}|[-.]\d)`;
  const pattern = new RegExp(source, CAPITALS.test(code) ? "u" : "iu");
  return (text) => pattern.test(normalised(text));
}
