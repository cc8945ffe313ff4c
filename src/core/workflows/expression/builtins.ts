import { isPlainObject } from "../../json.js";
import { asText, equal, isTruthy, itemsOf, member, numberOf } from "./values.js";

/** Keyword arguments come last, as one map. */
export type ExpressionFunction = (...args: never[]) => unknown;

const numbersIn = (args: unknown[]) => args.flat().map(numberOf);
const parsed = (value: unknown) =>
  numberOf(typeof value === "string" || typeof value === "boolean" ? Number(value) : value);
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
  get: (map, key, fallback = null) => member(map, key) ?? fallback,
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
