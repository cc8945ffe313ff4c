import { distance } from "fastest-levenshtein";
import type { Files } from "../../core/ports/files.js";
import { walk } from "../files/walk.js";

const MAX_PATHS = 2000;
const MAX_WORDS = 200;
/** A larger file costs more time to read than a guess is worth. */
const MAX_BYTES = 4000;

/** The workspace's files, the shallowest first, up to a limit. */
export async function pathsIn(files: Files, signal: AbortSignal): Promise<string[]> {
  const paths: string[] = [];
  for await (const { path, kind } of walk(files, ".", signal)) {
    if (kind === "file" && paths.push(path) === MAX_PATHS) break;
  }
  return paths;
}

export function wordsIn(text: string): string[] {
  const words = text.slice(0, MAX_WORDS * 20).match(/[\p{L}\p{N}_./-]*[\p{L}\p{N}]/gu) ?? [];
  return [...new Set(words)].slice(0, MAX_WORDS);
}

const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);
const stemOf = (path: string) => nameOf(path).replace(/(?<=.)\.[^.]*$/, "");
const singular = (word: string) => word.replace(/(?<=...)s$/, "");

/** The ways in which a word can mean files, the surest first. Each gives how far off the word is, if it is near at all. */
type Meaning = (word: string, path: string) => number | false;

const byName: Meaning = (word, path) => `/${path}`.endsWith(`/${word.replace(/^\.\//, "")}`) && 0;
const byMisspelling: Meaning = (word, path) => {
  const off = distance(word, word.includes("/") ? path : nameOf(path));
  // Another number is another file, not a slip.
  const digitsOf = (text: string) => nameOf(text).replace(/\D/g, "");
  return (
    word.includes(".") &&
    off <= Math.min(stemOf(word).length / 3, 2) &&
    digitsOf(word) === digitsOf(path) &&
    off
  );
};
const byStem: Meaning = (word, path) => word.length > 3 && singular(word) === singular(stemOf(path)) && 0;
const byFolder: Meaning = (word, path) => singular(word) === singular(path.split("/").at(-2) ?? "") && 0;

/** Meanings in one list count together. A later list counts only if the ones before it found nothing. */
export const AS_PEOPLE_WRITE = [[byName, byMisspelling], [byStem], [byFolder]];
export const AS_FILES_REFER = [[byName], [byStem]];

/** The files that a text mentions. None if that is more than `most`, or if one is large, since the model then chooses better. */
export async function mentioned(
  files: Files,
  paths: readonly string[],
  text: string,
  meanings: Meaning[][],
  most: number,
): Promise<string[]> {
  const words = wordsIn(text.toLowerCase());
  for (const together of meanings) {
    const found = new Set(words.flatMap((word) => nearestTo(word, paths, together)));
    if (!found.size) continue;
    if (found.size > most) return [];
    const sizes = await Promise.all(
      [...found].map(async (path) => (await files.stat(path).catch(() => undefined))?.size),
    );
    return sizes.every((size) => size !== undefined && size <= MAX_BYTES) ? [...found] : [];
  }
  return [];
}

function nearestTo(word: string, paths: readonly string[], meanings: Meaning[]): string[] {
  for (const meaning of meanings) {
    const offs = paths.map((path) => meaning(word, path.toLowerCase()));
    const least = Math.min(...offs.filter((off) => off !== false));
    if (least < Infinity) return paths.filter((_, index) => offs[index] === least);
  }
  return [];
}
