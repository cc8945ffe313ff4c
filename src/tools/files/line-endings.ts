// A model is not shown line endings, so it cannot mean to change them. Every edit gets them from here.
import { diffArrays } from "diff";
import { invalidArgument } from "../../core/errors.js";

const ENDINGS = /\r\n?|\n/g;
/** Finding the shortest diff is quadratic in the lines that differ. */
const MAX_CHANGED_LINES = 4000;

/** New text for the part of a file from `start` up to `end`. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export function withLineEnding(text: string, ending: string): string {
  return text.replace(ENDINGS, ending);
}

/**
 * Makes replacements that are in order and do not overlap. A line that stays keeps its ending, a changed line
 * gets the ending of the one that it replaces, and an added line gets that of its neighbour.
 */
export function withReplacements(text: string, replacements: Iterable<Replacement>): string {
  const endings = text.matchAll(ENDINGS);
  let ahead = endings.next().value;
  let [result, done, behind] = ["", 0, "\n"];
  for (const { start, end, text: next } of replacements) {
    for (; ahead && ahead.index < end; ahead = endings.next().value) behind = ahead[0];
    const old = text.slice(start, end);
    const lastEnding = /[\r\n]$/.test(old) ? behind : (ahead?.[0] ?? behind);
    result += text.slice(done, start) + endedLike(old, next, lastEnding);
    done = end;
  }
  return result + text.slice(done);
}

/** `text` in the place of all of `old`. If `old` is one line with no ending, there is nothing to keep. */
export function styledAs(old: string, text: string): string {
  return /[\r\n]/.test(old) ? withReplacements(old, [{ start: 0, end: old.length, text }]) : text;
}

/** `lastEnding` stands for the one that the last line of `old` lacks. */
function endedLike(old: string, next: string, lastEnding: string): string {
  const endings = [...(old.match(ENDINGS) ?? []), lastEnding];
  if (endings.every((ending) => ending === lastEnding)) return withLineEnding(next, lastEnding);

  const lines = next.split(ENDINGS);
  const runs = diffArrays(old.split(ENDINGS), lines, { maxEditLength: MAX_CHANGED_LINES });
  if (!runs)
    throw invalidArgument(
      `The file mixes line endings, which cannot be kept where over ${MAX_CHANGED_LINES} lines change. Make smaller edits.`,
    );
  const chosen: string[] = [];
  let [passed, replaced] = [0, [] as string[]];
  for (const { added, removed, count } of runs) {
    const own = added ? replaced : endings.slice(passed, passed + count);
    if (!added) passed += count;
    replaced = removed ? own : [];
    for (let line = 0; !removed && line < count; line++)
      chosen.push(own[line] ?? chosen.at(-1) ?? (endings[0] as string));
  }
  return lines.map((line, index) => (index < lines.length - 1 ? line + chosen[index] : line)).join("");
}
