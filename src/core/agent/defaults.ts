// A tool's schema may fill in values that the model left out. Whoever approves the call must see those too.
import { canonicalJson, getOwn, isPlainObject, type Json, setOwn } from "../json.js";
import { type Schema, validate } from "./schema.js";

/** The arguments with the defaults that made `input` of them. A value that code computes anew each time is none. */
export async function withDefaults(schema: Schema | undefined, args: Json, input: unknown): Promise<Json> {
  const values = asJson(input);
  const filled = fill(args, values, (value) => value);
  if (same(filled, args)) return args;
  const again = await validate(schema, filled);
  const repeated = asJson(again.problem === undefined ? again.value : (await validate(schema, args)).value);
  return fill(args, values, (value, other) => (same(value, other) ? value : undefined), repeated);
}

/**
 * The input that has the very values that were `shown`, for a call that would now show `current`. Its defaults
 * may have changed since, as a generated id does each time. There is none if the calls differ in anything else.
 */
export async function inputAsShown(
  schema: Schema | undefined,
  { args, current, shown }: { args: Json; current: Json; shown: Json },
): Promise<{ input: unknown } | undefined> {
  const pinned = fill(args, current, (value, earlier) => (earlier === undefined ? value : earlier), shown);
  if (!same(pinned, shown)) return undefined;
  const { value: input, problem } = await validate(schema, pinned);
  if (problem !== undefined) return undefined;
  const used = fill(args, current, (_, value) => value, asJson(input));
  return same(used, shown) ? { input } : undefined;
}

/** Whether each default that `current` adds to `args` has that value in `shown`. */
export function hasDefaultsOf(args: Json, current: Json, shown: Json): boolean {
  return same(
    fill(args, current, (_, value) => value, shown),
    current,
  );
}

export const same = (a: unknown, b: unknown) => canonicalJson(a) === canonicalJson(b);

/** `args`, and at any depth each key that only `full` has. `choose` sees its value there and in `other`. */
function fill(
  args: Json,
  full: unknown,
  choose: (value: unknown, other: unknown) => unknown,
  other?: unknown,
): Json {
  const at = (value: unknown, key: string | number) =>
    typeof value === "object" && value ? getOwn(value as Record<string, unknown>, `${key}`) : undefined;
  if (Array.isArray(args) && Array.isArray(full))
    return args.map((item, index) => fill(item, full[index], choose, at(other, index)));
  if (!isPlainObject(args) || !isPlainObject(full)) return args;
  const filled = {};
  for (const key of new Set([...Object.keys(args), ...Object.keys(full)])) {
    const own = at(args, key) as Json | undefined;
    const value =
      own === undefined
        ? choose(full[key], at(other, key))
        : fill(own, at(full, key), choose, at(other, key));
    if (value !== undefined) setOwn(filled, key, value);
  }
  return filled;
}

/** What a schema has made, as far as JSON can show it. */
function asJson(value: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}` : item)));
  } catch {
    return undefined; // a live object, such as a connection, which is no default
  }
}
