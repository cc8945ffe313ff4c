// An agent's answer is text. A condition may take it for a number or a yes or no only where it plainly is one.

import { canonicalJson, isPlainObject } from "../../json.js";
import { hasWords } from "../../words.js";
import { parseExactly, WrittenNumber } from "../../written-json.js";
import { asText, equal, failed, isTruthy, kindOf, member, type Operator } from "./values.js";

/** One spelling for labels that mean the same: any letter case, a model's full stop or bold type, and yes or on for true. */
export function labelOf(value: unknown): string {
  const label = asText(value)
    .trim()
    .toLowerCase()
    .replace(/^\*{0,2}([^*]*?)[.!]?\*{0,2}[.!]?$/, "$1");
  return /^(yes|on)$/.test(label) ? "true" : /^(no|off)$/.test(label) ? "false" : label;
}

export function yesOrNoIn(text: string): boolean | undefined {
  const label = labelOf(text);
  return label === "true" ? true : label === "false" ? false : undefined;
}

/** Not "5,000", whose comma may be a decimal one, and not a number that would be rounded. */
export function numberIn(text: string): number | undefined {
  const label = labelOf(text);
  return /^[+-]?\d+(?:\.\d+)?$/.test(label) && !new WrittenNumber(label).isTooLong
    ? Number(label)
    : undefined;
}

const quoted = (text: string) => JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);

export function asNumber(text: string): number {
  const number = numberIn(text);
  if (number === undefined) throw failed(`The text ${quoted(text)} is not plainly a number.`);
  return number;
}

/** Whether a value counts as true in a condition. `undefined` for text that says neither yes nor no. */
export function truthIn(value: unknown): boolean | undefined {
  if (typeof value !== "string") return isTruthy(value);
  const number = numberIn(value);
  return value.trim() ? (yesOrNoIn(value) ?? (number === undefined ? undefined : number !== 0)) : false;
}

export function holds(value: unknown): boolean {
  const truth = truthIn(value);
  if (truth !== undefined) return truth;
  throw failed(
    `The text ${quoted(value as string)} is not plainly a yes or a no. To test whether there is any text, write bool(...).`,
  );
}

/** `value` as the kind that `other` is, if it is text. */
function beside(other: unknown, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (typeof other === "number") return asNumber(value);
  return typeof other === "boolean" ? holds(value) : value;
}

function same(a: unknown, b: unknown): boolean {
  if (typeof a !== "string" || typeof b !== "string" || a === b) return equal(beside(b, a), beside(a, b));
  const [first, second] = [yesOrNoIn(a), yesOrNoIn(b)];
  if (first === undefined && second === undefined) return false;
  // One word, such as "pending", is another value. A sentence may well mean yes.
  const other = first === undefined ? a : b;
  return /\S\s+\S/.test(other) ? holds(other) : first === second;
}

const ordered =
  (compare: (a: number, b: number) => boolean): Operator =>
  (left, right) => {
    const isNumeric = (value: unknown) =>
      typeof value === "number" || (typeof value === "string" && numberIn(value) !== undefined);
    const [a, b] = [left, right].some(isNumeric) ? [beside(0, left), beside(0, right)] : [left, right];
    if (typeof a === typeof b && (typeof a === "number" || typeof a === "string"))
      return compare(a as number, b as number);
    const advice = a === null || b === null ? " Is a key unset? For a default, write (key or 0)." : "";
    throw failed(`There is no order between ${kindOf(a)} and ${kindOf(b)}.${advice}`);
  };

function contains(item: unknown, whole: unknown): boolean {
  if (typeof whole === "string")
    return (typeof item === "string" || typeof item === "number") && whole.includes(`${item}`);
  if (!Array.isArray(whole)) return isPlainObject(whole) && member(whole, item) !== undefined;
  const [wanted, number] = [
    canonicalJson(item ?? null),
    typeof item === "string" ? numberIn(item) : undefined,
  ];
  return whole.some((other) => other === number || canonicalJson(other) === wanted);
}

export const COMPARISONS: Record<string, Operator> = {
  "==": same,
  "!=": (a, b) => !same(a, b),
  "<": ordered((a, b) => a < b),
  "<=": ordered((a, b) => a <= b),
  ">": ordered((a, b) => a > b),
  ">=": ordered((a, b) => a >= b),
  in: contains,
  "not in": (a, b) => !contains(a, b),
  "is not": (a, b) => !equal(a, b),
  is: equal,
};

/** In a condition, texts are compared as a branch's label is. A sentence that holds the other text could mean anything. */
function sameLabel(a: unknown, b: unknown): boolean {
  if (typeof a !== "string" || typeof b !== "string") return same(a, b);
  if (labelOf(a) === labelOf(b)) return true;
  const [word, sentence] = a.length < b.length ? [a, b] : [b, a];
  if (
    word.trim() &&
    /\s.*[.!]\s*$|(?:\S+\s+){3}\S/s.test(sentence.trim().slice(0, 500)) &&
    hasWords(sentence, word)
  )
    throw failed(`The text ${quoted(sentence)} is not plainly ${quoted(word)} or another value.`);
  return same(a, b);
}

const isAmong: Operator = (item, whole) =>
  contains(item, whole) ||
  (typeof item === "string" &&
    Array.isArray(whole) &&
    whole.some((other) => typeof other === "string" && sameLabel(item, other)));
const is: Operator = (a, b) => (typeof b === "boolean" ? same(a, b) : equal(a, b));

export const CONDITION_COMPARISONS: Record<string, Operator> = {
  ...COMPARISONS,
  "==": sameLabel,
  "!=": (a, b) => !sameLabel(a, b),
  in: isAmong,
  "not in": (a, b) => !isAmong(a, b),
  "is not": (a, b) => !is(a, b),
  is,
};

/** A field or an item of a value. An agent's answer is text, so it has fields only if it is JSON. */
export function partOf(value: unknown, key: unknown): unknown {
  if (typeof value !== "string" || /^-?\d+$/.test(`${key}`)) return member(value, key);
  const object = parseExactly(value.trim().replace(/^```\w*|```$/g, ""));
  if (isPlainObject(object)) return member(object, key);
  throw failed(`The text ${quoted(value)} is no JSON object, so it has no "${key}".`);
}
