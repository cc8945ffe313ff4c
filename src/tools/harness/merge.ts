// Fits the lines that a model wrote into their file. A small model leaves out lines, adds some and loses indentation.
import { diffArrays } from "diff";
import { unlikeness } from "../files/find.js";
import { linesOf } from "../files/text-file.js";
import { indentOf } from "./structure.js";

/** A model may go on for this many lines past those that it was to rewrite. */
const MARGIN = 15;
/** Two lines that differ by more are not versions of one line. */
const MOST_UNLIKE = 0.6;

/** The lines of the first code block in a reply, or of a whole reply that has none. Nothing if the block is not closed. */
export function codeIn(reply: string): string[] | undefined {
  const lines = linesOf(reply);
  const open = lines.findIndex((line) => /^\s*```/.test(line));
  if (open < 0) return lines;
  const fence = (lines[open] as string).trim().match(/^`+/)?.[0] as string;
  const close = lines.findIndex((line, at) => at > open && line.trim() === fence);
  return close < 0 ? undefined : lines.slice(open + 1, close);
}

export function fenced(path: string, lines: readonly string[]): string {
  const fence = lines.some((line) => line.includes("```")) ? "````" : "```";
  return [fence + (/\.(\w+)$/.exec(path)?.[1] ?? ""), ...lines, fence].join("\n");
}

/** Indexes in the file: the lines that were to be rewritten, and the one that was chosen among them. */
export interface Window {
  start: number;
  end: number;
  chosen: number;
}

/** `count` lines of the file, from `at`, give way to `lines`. */
export interface Hunk {
  at: number;
  count: number;
  lines: string[];
}

const bare = (line: string) => line.trim();

/** What the written lines change within the window. A line that they only leave out stays, unless it is the chosen one. */
export function hunksOf(
  file: readonly string[],
  { start, end, chosen }: Window,
  written: readonly string[],
): Hunk[] {
  const from = Math.max(start - MARGIN, 0);
  const [head, tail] = [file.slice(from, start), file.slice(end, end + MARGIN)];
  const own = withoutRepeats(written, head, file.slice(start, end), tail);
  const parts = diffArrays(file.slice(start, end).map(bare), own.map(bare));
  const hunks: Hunk[] = [];
  let [at, next, shift] = [start, 0, shiftOf(file.slice(start, end), own)];
  for (const [index, { added, removed, count = 0 }] of parts.entries()) {
    const isRewritten = removed && parts[index + 1]?.added;
    if (added) {
      const lines = own.slice(next, next + count).map((line) => shifted(line, shift));
      const gone = parts[index - 1]?.removed ? (parts[index - 1]?.count ?? 0) : 0;
      hunks.push(...paired(file, { at: at - gone, count: gone, lines }, chosen, parts.length > 2));
    } else if (
      parts.length > 1 &&
      removed &&
      !isRewritten &&
      at <= chosen &&
      chosen < at + count &&
      !parts.some((part) => part.added)
    ) {
      hunks.push({ at: chosen, count: 1, lines: [] });
    }
    if (!added) at += count;
    if (!removed) next += count;
  }
  return hunks;
}

/** Drops what only repeats the file before and after the window. */
function withoutRepeats(
  written: readonly string[],
  head: string[],
  window: string[],
  tail: string[],
): string[] {
  const lines = [...written];
  const isKnown = (line: string | undefined, near: string[]) =>
    line !== undefined &&
    (!bare(line) || bare(line) === "..." || near.some((other) => bare(other) === bare(line)));
  const isSurplus = (line: string) => {
    const times = (among: string[]) => among.filter((other) => bare(other) === bare(line)).length;
    return times(lines) > times(window);
  };
  while (isKnown(lines[0], head) && isSurplus(lines[0] as string)) lines.shift();
  while (isKnown(lines.at(-1), tail) && isSurplus(lines.at(-1) as string)) lines.pop();
  return lines;
}

/** The indentation that the written lines lack, by the first of them that the window has too. */
function shiftOf(window: readonly string[], written: readonly string[]): string {
  const line = written.find(bare) ?? "";
  const same = nearest(line, window);
  const old = same === undefined ? "" : (window[same] as string);
  const lacks =
    written.every((own) => !bare(own) || indentOf(own) >= indentOf(line)) &&
    !written.slice(1).some((own) => bare(own) && window.includes(own));
  return lacks ? old.slice(0, Math.max(indentOf(old) - indentOf(line), 0)) : "";
}

const shifted = (line: string, shift: string) => (bare(line) ? shift + line : "");

function nearest(line: string, among: readonly string[]): number | undefined {
  const scores = among.map((other) => unlikeness(bare(line), bare(other)));
  const least = Math.min(...scores);
  return least <= MOST_UNLIKE ? scores.indexOf(least) : undefined;
}

/** A line with the indentation of the old one, and with the comment at its end if the model dropped that. */
function inPlaceOf(old: string, line: string): string {
  const [comment = ""] = /(?<=\S)\s+(?:#|\/\/) [^"'`]*$/.exec(old) ?? [];
  const isDropped = !/\s(?:#|\/\/) /.test(line) && bare(line) + comment !== bare(old);
  return old.slice(0, indentOf(old)) + bare(line) + (isDropped ? comment : "");
}

/** Matches each new line with the old one that it is a version of, so that the other old lines stay. */
function paired(file: readonly string[], hunk: Hunk, chosen: number, hasContext: boolean): Hunk[] {
  const { at, count, lines } = hunk;
  if (!count) return [hunk];
  const withIndent = (line: string, old: number) => inPlaceOf(file[old] as string, line);
  const isKin = hasContext || lines.some((line) => nearest(line, file.slice(at, at + count)) !== undefined);
  if (lines.length === count && isKin)
    return lines.map((line, index) => ({ at: at + index, count: 1, lines: [withIndent(line, at + index)] }));
  if (lines.length > count) return isKin ? [hunk] : [];
  const places = lines.map((line) => nearest(line, file.slice(at, at + count)));
  if (places.every((place, index) => place !== undefined && place > (places[index - 1] ?? -1)))
    return places.map((place = 0, index) => ({
      at: at + place,
      count: 1,
      lines: [withIndent(lines[index] as string, at + place)],
    }));
  return hasContext && at <= chosen && chosen < at + count ? [{ at: chosen, count: 1, lines }] : [];
}

export function withHunks(file: readonly string[], hunks: readonly Hunk[]): string[] {
  return hunks.reduceRight(
    (lines, { at, count, lines: added }) => lines.toSpliced(at, count, ...added),
    [...file],
  );
}

/** JSON with a comma after each line that needs one, and after no other. Only the lines beside a change are touched. */
export function withCommas(lines: readonly string[], from: number, to: number): string[] {
  return lines.map((line, at) => {
    const next = at >= from - 1 && at <= to ? lines.slice(at + 1).find(bare) : undefined;
    if (next === undefined || !bare(line)) return line;
    const plain = line.replace(/,\s*$/, "");
    return /[{[:]\s*$/.test(plain) || /^\s*[}\]]/.test(next) ? plain : `${plain},`;
  });
}
