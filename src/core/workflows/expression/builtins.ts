import { isPlainObject } from "../../json.js";
import { asNumber, partOf } from "./readings.js";
import { asText, distinct, equal, failed, isTruthy, itemsOf, kindOf, member, numberOf } from "./values.js";

/** Keyword arguments come last, as one map. */
export type ExpressionFunction = (...args: never[]) => unknown;

const numbersIn = (args: unknown[]) => args.flat().map(numberOf);
const parsed = (value: unknown) =>
  typeof value === "string" ? asNumber(value) : numberOf(typeof value === "boolean" ? Number(value) : value);

function textOf(value: unknown): string {
  if (typeof value !== "string") throw failed(`Expected a text, but got ${kindOf(value)}.`);
  return value;
}

function entriesOf(map: unknown): [string, unknown][] {
  if (map !== null && !isPlainObject(map)) throw failed(`Expected a map, but got ${kindOf(map)}.`);
  return Object.entries(map ?? {});
}

/** Python gives some of these more arguments, which must not be passed over. */
const only =
  (count: number, name: string, run: (...args: unknown[]) => unknown) =>
  (...args: unknown[]) => {
    if (args.length > count) throw failed(`${name}() takes no more arguments here. Move it into a function.`);
    return run(...args);
  };

function sorted(list: unknown): unknown[] {
  const items = itemsOf(list);
  if (items.every((item) => typeof item === "string")) return items.toSorted();
  return items.map(numberOf).sort((a, b) => a - b);
}

const concat = (...values: unknown[]) => values.filter((value) => value !== null).flat();

export const BUILTINS: Record<string, (...args: unknown[]) => unknown> = {
  len: (value) => (typeof value === "string" ? value : itemsOf(value)).length,
  sum: (...args) => numberOf(numbersIn(args).reduce((a, b) => a + b, 0)),
  min: (...args) => numberOf(numbersIn(args).reduce((a, b) => Math.min(a, b), Infinity)),
  max: (...args) => numberOf(numbersIn(args).reduce((a, b) => Math.max(a, b), -Infinity)),
  abs: (value) => Math.abs(numberOf(value)),
  round: (value, digits = 0) => {
    const scale = 10 ** numberOf(digits);
    const scaled = numberOf(value) * scale;
    // As in Python, a half goes to the even side.
    const whole = Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled);
    return numberOf(whole / scale);
  },
  int: (value) => Math.trunc(parsed(value)),
  float: parsed,
  str: asText,
  bool: isTruthy,
  any: (list) => itemsOf(list).some(isTruthy),
  all: (list) => itemsOf(list).every(isTruthy),
  lower: (text) => asText(text).toLowerCase(),
  upper: (text) => asText(text).toUpperCase(),
  strip: only(1, "strip", (text) => textOf(text).trim()),
  split: only(2, "split", (text, separator) =>
    separator ? textOf(text).split(textOf(separator)) : textOf(text).split(/\s+/).filter(Boolean),
  ),
  join: (separator, list) => itemsOf(list).map(textOf).join(textOf(separator)),
  startswith: only(2, "startswith", (text, start) => textOf(text).startsWith(textOf(start))),
  endswith: only(2, "endswith", (text, end) => textOf(text).endsWith(textOf(end))),
  list: (items = null) => [...itemsOf(items)],
  set: (items = null) => distinct(itemsOf(items)),
  sorted: only(1, "sorted", sorted),
  enumerate: only(1, "enumerate", (list) => [...itemsOf(list).entries()]),
  keys: (map) => entriesOf(map).map(([key]) => key),
  values: (map) => entriesOf(map).map(([, value]) => value),
  items: entriesOf,
  get: (map, key, fallback = null) => partOf(map, key) ?? fallback,
  concat,
  merge: (...values) => {
    const given = values.filter((value) => value !== null);
    const areMaps = given.length > 0 && given.every(isPlainObject);
    return areMaps ? Object.fromEntries(given.flatMap((map) => Object.entries(map))) : concat(...given);
  },
  filter: (list, wanted) => {
    const fields = isPlainObject(wanted) ? Object.entries(wanted) : undefined;
    const matches = (item: unknown) => fields?.every(([key, value]) => equal(member(item, key), value));
    return itemsOf(list).filter(fields ? matches : isTruthy);
  },
  current_timestamp: () => new Date().toISOString(),
};
