// Turns a model's rewrite of a few lines into edits, or says what is wrong with it.
import { editsBetween, linesAt } from "./edits.js";
import type { Call } from "./job.js";
import type { Line } from "./listing.js";
import { codeIn, type Hunk, hunksOf, withCommas, withHunks } from "./merge.js";
import { isCodeName, isSameAmount, looksLikePath, numbersIn, quotedIn, wordsIn } from "./names.js";
import { syntaxProblem } from "./syntax.js";
import type { Task, Work } from "./task.js";

export type Plan = { problem: string } | { problem?: undefined; line: number; edits: Call[]; undo: Call[] };

export async function planOf(
  work: Work,
  task: Task,
  window: Line[],
  chosen: Line,
  reply: string,
): Promise<Plan> {
  const { path } = chosen;
  const before = await linesAt(work, path);
  if (window.some(({ number, text }) => before[number - 1] !== text))
    return { problem: "Those lines are too long, or are not in the file as they were shown." };
  const start = (window[0] as Line).number - 1;
  const place = { start, end: start + window.length, chosen: chosen.number - 1 };
  const all = hunksOf(before, place, codeIn(reply) ?? []);
  const hunks = task.kind === "bug" ? all : withValues(all, before, task.text);
  if (!hunks.length)
    return { problem: all.length ? "It lacks the value that was asked for." : "That changes nothing." };

  let problem: string | undefined;
  // A model may close the brackets that the window leaves open, so the change is also tried without its end.
  for (const tried of [hunks, withoutClosers(hunks, place.end)]) {
    const merged = withHunks(before, tried);
    const after = path.endsWith(".json")
      ? withCommas(merged, start, place.end + merged.length - before.length)
      : merged;
    const fault = await syntaxProblem(work, path, before.join("\n"), after.join("\n"));
    const edits = editsBetween(path, before, after);
    if (!fault && edits.length)
      return { line: (tried[0] as Hunk).at + 1, edits, undo: editsBetween(path, after, before) };
    problem ??= fault;
  }
  return { problem: problem ?? "That changes nothing." };
}

/** If the request spells out a new value, only the hunks that bring one in. */
function withValues(hunks: readonly Hunk[], file: readonly string[], request: string): readonly Hunk[] {
  const isNew = (name: string) => isCodeName(name) && !file.some((line) => line.includes(name));
  const names = wordsIn(request).filter((word) => !looksLikePath(word) && isNew(word));
  const [numbers, texts] = [numbersIn(request), [...quotedIn(request), ...names]];
  if (!numbers.length && !texts.length) return hunks;
  const valuesIn = (lines: readonly string[]) => {
    const text = lines.join("\n");
    return [
      ...numbers.filter((number) => numbersIn(text).includes(number)),
      ...texts.filter((own) => text.includes(own)),
      ...numbersIn(text).filter((own) => numbers.some((number) => isSameAmount(number, own))),
    ];
  };
  return hunks.filter(({ at, count, lines }) => {
    const [old, now] = [valuesIn(file.slice(at, at + count)), valuesIn(lines)];
    return now.some((value) => !old.includes(value)) || (!lines.length && old.length > 0);
  });
}

function withoutClosers(hunks: readonly Hunk[], end: number): Hunk[] {
  return hunks.map((hunk) => {
    const kept = hunk.lines.findLastIndex((line) => !/^[\s)\]};,]*$/.test(line)) + 1;
    return hunk.at + hunk.count === end
      ? { ...hunk, lines: hunk.lines.slice(0, Math.max(kept, hunk.count)) }
      : hunk;
  });
}
