import { VictorError } from "../../errors.js";
import { canonicalJson, getOwn, isPlainObject } from "../../json.js";

const MAX_WORK = 2_000_000;
const MAX_DEPTH = 100;

export function failed(message: string): VictorError {
  return new VictorError("expression_failed", message);
}

/** Bounds one evaluation, since loops can grow values exponentially. */
export class Meter {
  #work = 0;

  spend(units: number): void {
    this.#work += units;
    if (this.#work > MAX_WORK) throw failed("It takes too much work. Move it into a function.");
  }

  /** Charges for everything in a value, before something walks it. */
  weigh<T>(value: T, depth = 0): T {
    if (depth > MAX_DEPTH) throw failed(`A value is over ${MAX_DEPTH} levels deep.`);
    this.spend(typeof value === "string" ? 1 + value.length / 8 : 1);
    if (value && typeof value === "object") {
      for (const item of Object.values(value)) this.weigh(item, depth + 1);
    }
    return value;
  }
}

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return "none";
  return Array.isArray(value) ? "a list" : typeof value === "object" ? "a map" : `a ${typeof value}`;
}

/** As in Python, an empty list or map is false. */
export function isTruthy(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isPlainObject(value) ? Object.keys(value).length > 0 : !!value;
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

/** The only way into a value. It reads a map's own keys and a list's items, and so never a prototype. */
export function member(value: unknown, key: unknown): unknown {
  if (typeof key !== "string" && typeof key !== "number") return undefined;
  if (isPlainObject(value)) return getOwn(value, String(key));
  const isSequence = Array.isArray(value) || typeof value === "string";
  return isSequence && /^-?\d+$/.test(String(key)) ? value.at(Number(key)) : undefined;
}

/** `value[from:to:step]`, of a list or a text. */
export function slice(value: unknown, bounds: readonly unknown[]): unknown {
  const [from, to, step = 1] = bounds.map((bound) => (bound === null ? undefined : numberOf(bound)));
  if (![from ?? 0, to ?? 0, step].every(Number.isInteger) || !step)
    throw failed("A slice takes whole numbers, and no step of 0.");
  if (typeof value !== "string" && value !== null && !Array.isArray(value))
    throw failed(`Only a list or a text can be sliced, not ${kindOf(value)}.`);
  const items: unknown[] = [...(value ?? [])];
  // Going backwards is going forwards through the reversed items, in which place n is place -n - 1.
  const [start, end] = [from, to].map((bound) => (step > 0 || bound === undefined ? bound : -bound - 1));
  const part = (step > 0 ? items : items.reverse())
    .slice(start, end)
    .filter((_, index) => index % step === 0);
  return typeof value === "string" ? part.join("") : part;
}

/** A set is a list with no item twice, since the state is JSON. */
export function distinct(items: readonly unknown[]): unknown[] {
  return [...new Map(items.map((item) => [canonicalJson(item), item])).values()];
}

export function itemsOf(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  if (isPlainObject(value)) return Object.keys(value);
  if (value === null || value === undefined) return [];
  throw failed(`Expected a list, but got ${kindOf(value)}.`);
}

export function numberOf(value: unknown): number {
  if (typeof value !== "number") throw failed(`Expected a number, but got ${kindOf(value)}.`);
  if (!Number.isFinite(value)) throw failed("The result is not a finite number.");
  return value;
}

export type Operator = (a: unknown, b: unknown) => unknown;

export const equal = (a: unknown, b: unknown) => canonicalJson(a ?? null) === canonicalJson(b ?? null);

/** An unset left side counts as empty, so that a counter needs no first value. A number to add must be set. */
export function add(a: unknown, b: unknown): unknown {
  if (typeof (a ?? b) === "string" && typeof (b ?? a) === "string") return `${a ?? ""}${b ?? ""}`;
  if (Array.isArray(a ?? b) && Array.isArray(b ?? a)) return [...itemsOf(a), ...itemsOf(b)];
  const [first, second] = [numberOf(a ?? 0), numberOf(b)];
  if (Number.isSafeInteger(first) && Number.isSafeInteger(second) && !Number.isSafeInteger(first + second))
    throw failed("The result has more digits than a number can keep.");
  return numberOf(first + second);
}

export const subtract: Operator = (a, b) => add(a ?? 0, -numberOf(b));

export const SUMS: Record<string, Operator> = { "+": add, "-": subtract };

export const PRODUCTS: Record<string, Operator> = {
  "*": (a, b) => numberOf(numberOf(a) * numberOf(b)),
  "//": (a, b) => numberOf(Math.floor(numberOf(a) / numberOf(b))),
  "/": (a, b) => numberOf(numberOf(a) / numberOf(b)),
  "%"(a, b) {
    const rest = numberOf(numberOf(a) % numberOf(b));
    return rest * numberOf(b) < 0 ? rest + numberOf(b) : rest; // with the divisor's sign, as in Python
  },
};
