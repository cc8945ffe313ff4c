// Cutting and comparing what a template wrote. A comparison never splits a tag or a word.
import { atomsOf } from "../text/patterns.js";

/** The text between the first `start` and the next `end`. With no `end`, all after `start`. */
export function between(text: string, start: string, end?: string): string | undefined {
  const from = text.indexOf(start);
  const to = end === undefined ? text.length : text.indexOf(end, from + start.length);
  return from < 0 || to < 0 ? undefined : text.slice(from + start.length, to);
}

function shared([first = [], ...others]: string[][]): string[] {
  const length = first.findIndex((atom, index) => others.some((atoms) => atoms[index] !== atom));
  return length < 0 ? first : first.slice(0, length);
}

const present = (pieces: (string | undefined)[]) => pieces.filter((piece) => piece !== undefined);

export const sharedStart = (...pieces: (string | undefined)[]) =>
  shared(present(pieces).map(atomsOf)).join("");

export const sharedEnd = (...pieces: (string | undefined)[]) =>
  shared(present(pieces).map((piece) => atomsOf(piece).reverse()))
    .reverse()
    .join("");

export const withoutStart = (text: string, start: string) =>
  text.startsWith(start) ? text.slice(start.length) : text;

export const withoutEnd = (text: string, end: string) =>
  text.endsWith(end) ? text.slice(0, text.length - end.length) : text;
