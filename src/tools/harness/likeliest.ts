// Narrows the lines from which a model chooses the one to change.

import { isAside } from "./corpus.js";
import type { Line } from "./listing.js";
import { contentWordsOf, numbersIn } from "./names.js";
import { valueNumbersIn } from "./number.js";
import { isComment, isProse } from "./structure.js";
import type { Task } from "./task.js";

const STEM_LETTERS = 4;

/** Each test in turn keeps the lines that pass it, unless none does. */
export function likeliest(lines: readonly Line[], { kind, text, english }: Task): readonly Line[] {
  const numbers = numbersIn(text);
  const isVersion = (number: string) => number.split(".").length > 2;
  const stemsOf = (own: string) =>
    new Set(
      contentWordsOf(own)
        .filter((word) => /^\D{3}/.test(word))
        .map((word) => word.slice(0, STEM_LETTERS)),
    );
  const asked = stemsOf(english);
  const shared = (line: Line) => [...stemsOf(line.text)].filter((stem) => asked.has(stem)).length;
  const forValue: ((line: Line) => boolean)[] = [
    (line) => valueNumbersIn(line.text).length > 0,
    // Of two numbers, one is often the old value.
    (line) => numbers.length > 1 && valueNumbersIn(line.text).some((own) => numbers.includes(own)),
    (line) => numbers.some(isVersion) && valueNumbersIn(line.text).some(isVersion),
    (line) => shared(line) > 1,
  ];
  return [
    (line: Line) =>
      !isProse(line.path) && !isComment(line.text) && !isAside(line.path) && !/^\s*>>> /.test(line.text),
    ...(kind === "bug" ? [(line: Line) => line.path === lines[0]?.path] : []),
    ...(kind === "edit" && numbers.length ? forValue : []),
  ].reduce((kept, passes) => (kept.some(passes) ? kept.filter(passes) : kept), lines);
}
