// Pieces of markup as regular expressions. Models are careless of the spaces in markup, so any may be there or not.
import escapeRegExp from "escape-string-regexp";
import { ANY, TAG } from "./markup.js";

/** It is bounded, so that a long run of spaces is not searched again from each of them. */
export const GAP = String.raw`\s{0,64}`;
export const NAME = String.raw`[\w.-]{1,128}`;

/** The tags, words, runs of spaces and other characters of a piece. */
export const atomsOf = (piece: string): string[] =>
  piece.match(new RegExp(`${TAG}|\\w+|\\s+|.`, "gsu")) ?? [];

/** The tags of a piece, and what stands between them. */
export const segmentsOf = (piece: string): string[] =>
  piece.split(new RegExp(`(${TAG})`)).flatMap((segment) => segment.trim() || []);

export const hasTag = (piece: string) => new RegExp(TAG).test(piece);

/** The start of a piece by which it is noticed in a stream: its first tag, or else its first word. */
export const triggerOf = (piece: string): string =>
  new RegExp(`^(?:[^\\s${ANY}]*?(?:${TAG})|[^\\s${ANY}]*)`).exec(piece.trim())?.[0] ?? "";

/** Matches the whole piece. */
export function whole(piece: string): string {
  return atomsOf(piece)
    .flatMap((atom) => escapeRegExp(atom.trim()) || [])
    .join(GAP)
    .replaceAll(ANY, String.raw`[\w.:-]{0,128}`);
}

/** Matches what there is of a piece. An engine withholds the token that ends a reply, and models forget tags. */
export const some = (piece: string): string =>
  segmentsOf(piece)
    .map((segment) => `(?:${GAP}${whole(segment)})?`)
    .join("");

export const atStart = (source: string) => new RegExp(`^${GAP}(?:${source})`);

/** The text after what `pattern` matches at its start, if it does. */
export function after(pattern: RegExp | undefined, text: string): string | undefined {
  const found = pattern?.exec(text);
  return found ? text.slice(found[0].length) : undefined;
}
