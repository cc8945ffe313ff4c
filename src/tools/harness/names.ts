// The paths, names and values that a request spells out. These are the same in any language.

import escapeRegExp from "escape-string-regexp";
import { distance } from "fastest-levenshtein";
import { LANGUAGES, type Language, stoppedIn } from "../../embeddings/search/keywords/languages.js";
import { termsOf } from "../../embeddings/search/keywords/words.js";
import { grammarOf } from "../code/tree-sitter.js";

const MAX_WORDS = 200;

export const fileNameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const stemOf = (path: string) => fileNameOf(path).replace(/(?<=.)\.[^.]*$/, "");
export const extensionOf = (path: string) => fileNameOf(path).slice(stemOf(path).length);

/** Words, with the dots, slashes and dashes within them. Only Latin letters count, so a name within Chinese is found. */
export function wordsIn(text: string): string[] {
  const words = text.match(/[\p{sc=Latin}\d_$@./-]*[\p{sc=Latin}\d_$]/gu) ?? [];
  return [...new Set(words.map((word) => word.replace(/^\.\//, "")))].slice(0, MAX_WORDS);
}

/** The words of an English text, without those that every text has. */
export function contentWordsOf(text: string): string[] {
  return [...new Set(termsOf(text))].filter((word) => !stoppedIn(word).includes(LANGUAGES[0] as Language));
}

export function namesIn(text: string): string[] {
  return [...new Set(text.match(/[A-Za-z_$][\w$]*/g))];
}

/** Whether only code would spell a name so, as in `maxDepth` or `MAX_DEPTH`. */
export const isCodeName = (name: string) => /[a-z\d][A-Z]|[_$]|[A-Z]{2}[a-z]{2}/.test(name);

export const looksLikePath = (word: string) =>
  /^(?:[\w@.-]+\/)*[\w.-]*\.[a-z][\w-]*$|^[\w.-]+\/[\w./-]+$/i.test(word);

/** Whether a word ends as a file's name does, and not as a call of a method such as `res.sendStatus`. */
export const isFileName = (word: string) => looksLikePath(word) && /^\.[a-z]{1,4}$/.test(extensionOf(word));

/** The files that a text names: by path, by the end of one, or with a slip in the name. */
export function pathsNamed(text: string, paths: readonly string[]): string[] {
  const lowered = paths.map((path) => `/${path.toLowerCase()}`);
  const named = wordsIn(text).flatMap((word) => {
    const wanted = word.toLowerCase();
    // A word in capitals, such as README, may lack its extension.
    const isStem = word.length > 3 && /^[A-Z]+$/.test(word);
    const fitting = (fits: (path: string) => boolean) => paths.filter((_, at) => fits(lowered[at] as string));
    const ways = [
      (path: string) => path === `/${wanted}`,
      (path: string) => looksLikePath(word) && path.endsWith(`/${wanted}`),
      (path: string) => isStem && path.lastIndexOf("/") === 0 && stemOf(path) === wanted && !grammarOf(path),
      (path: string) => looksLikePath(word) && isSlip(wanted, path),
    ];
    const isName = looksLikePath(word) || /^[A-Z]/.test(word);
    return isName ? (ways.map(fitting).find((found) => found.length) ?? []) : [];
  });
  return [...new Set(named)];
}

function isSlip(word: string, path: string): boolean {
  // Another number is another file.
  const digitsOf = (text: string) => fileNameOf(text).replace(/\D/g, "");
  const allowed = Math.min(stemOf(word).length / 4, 2);
  const other = word.includes("/") ? path.slice(1) : fileNameOf(path);
  return (
    Math.abs(word.length - other.length) <= allowed &&
    distance(word, other) <= allowed &&
    digitsOf(word) === digitsOf(path)
  );
}

export const hasQuestionMark = (text: string) => /[?？؟]/.test(text);

export function numbersIn(text: string): string[] {
  const plain = text.replace(/(?<=\d)[,_](?=\d{3}(?!\d))/g, "");
  return plain.match(/(?<![A-Za-z\d_])\d+(?:\.\d+)*|(?<=\bv)\d+(?:\.\d+)*/g) ?? [];
}

/** The factors between the units of time and of size, in which a person and a program may give one amount. */
const FACTORS = [1, 60, 100, 1000, 1024, 3600, 60_000, 86_400, 1e6, 2 ** 20, 3_600_000, 2 ** 30];

export function isSameAmount(a: string, b: string): boolean {
  return (
    a === b || FACTORS.some((factor) => Number(a) * factor === Number(b) || Number(b) * factor === Number(a))
  );
}

export function quotedIn(text: string): string[] {
  const found = text.matchAll(
    /"([^"\n]+)"|`([^`\n]+)`|(?<![\p{L}\d])'([^'\n]+)'(?![\p{L}\d])|[“„«「]\s*([^“”»」\n]+?)\s*[“”»」]/gu,
  );
  return Array.from(found, (match) => match.slice(1).find(Boolean) as string);
}

export const wholeWord = (name: string) =>
  new RegExp(String.raw`(?<![\w$])${escapeRegExp(name)}(?![\w$])`, "g");
