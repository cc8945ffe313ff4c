// Turns a model's rewrite of a few lines into edits, or says what is wrong with it.
import { termsOf } from "../../embeddings/search/keywords/words.js";
import { editsBetween, linesAt } from "./edits.js";
import type { Call } from "./job.js";
import type { Line } from "./listing.js";
import { codeIn, type Hunk, hunksOf, withCommas, withHunks } from "./merge.js";
import {
  hasQuestionMark,
  isCodeName,
  isSameAmount,
  looksLikePath,
  numbersIn,
  quotedIn,
  wordsIn,
} from "./names.js";
import { PRODUCT } from "./number.js";
import { syntaxProblem } from "./syntax.js";
import type { Task, Work } from "./task.js";

export type Plan =
  | { problem: string }
  | {
      problem?: undefined;
      path: string;
      line: number;
      edits: Call[];
      undo: Call[];
      touched: string;
      isOneOfSeveral?: boolean;
    };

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
  // A line that is left out is no new value.
  const all = hunksOf(before, place, codeIn(reply) ?? []).filter(
    ({ lines }) => lines.length || !task.setsValue,
  );
  const hunks = task.kind === "bug" ? all : withValues(all, before, task);
  // What a model adds after it got the line itself wrong is its own invention.
  const isMissed = task.setsValue && all.some(({ count }) => count) && !hunks.some(({ count }) => count);
  if (!hunks.length || isMissed)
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
      return {
        path,
        line: (tried[0] as Hunk).at + 1,
        edits,
        undo: editsBetween(path, after, before),
        touched: [
          path,
          ...tried.flatMap(({ at, count, lines }) => [...before.slice(at, at + count), ...lines]),
        ].join("\n"),
      };
    problem ??= fault;
  }
  return { problem: problem ?? "That changes nothing." };
}

/** If the request spells out a new value, only the hunks that bring one in. */
function withValues(hunks: readonly Hunk[], file: readonly string[], task: Task): readonly Hunk[] {
  const request = task.text;
  const isNew = (name: string) => isCodeName(name) && !file.some((line) => line.includes(name));
  const names = wordsIn(request).filter((word) => !looksLikePath(word) && isNew(word));
  const [numbers, texts] = [numbersIn(request), [...quotedIn(request), ...names]];
  if (!numbers.length && !texts.length)
    return hasQuestionMark(request) ? hunks.filter((hunk) => isAskedFor(hunk, file, task)) : hunks;
  const valuesIn = (lines: readonly string[]) => {
    // In `1024 * 16`, the value is not 1024.
    const text = lines.join("\n").replace(PRODUCT, (product) => `${productOf(product)}`);
    return [
      ...numbers.filter((number) => numbersIn(text).includes(number)),
      ...texts.filter((own) => text.includes(own)),
      ...numbersIn(text).filter((own) => numbers.some((number) => isSameAmount(number, own))),
    ];
  };
  return hunks.filter(({ at, count, lines }) => {
    const [old, now] = [valuesIn(file.slice(at, at + count)), valuesIn(lines)];
    return (
      now.some((value) => !old.includes(value)) ||
      old.some((value) => !now.includes(value) && (!lines.length || (texts.length === 1 && !numbers.length)))
    );
  });
}

const productOf = (text: string) =>
  text.split(" * ").reduce((product, factor) => product * Number(factor), 1);

/** A message with a question mark and no value may be only a question. So its change has no words of the model's own. */
function isAskedFor({ at, count, lines }: Hunk, file: readonly string[], { text, english }: Task): boolean {
  const old = termsOf(file.slice(at, at + count).join("\n"));
  const added = termsOf(lines.join("\n")).filter((word) => !old.includes(word));
  const allowed = [...termsOf(`${text} ${english}`), "true", "false"];
  return (added.length > 0 || !lines.length) && added.every((word) => allowed.includes(word));
}

function withoutClosers(hunks: readonly Hunk[], end: number): Hunk[] {
  return hunks.map((hunk) => {
    const kept = hunk.lines.findLastIndex((line) => !/^[\s)\]};,]*$/.test(line)) + 1;
    return hunk.at + hunk.count === end
      ? { ...hunk, lines: hunk.lines.slice(0, Math.max(kept, hunk.count)) }
      : hunk;
  });
}
