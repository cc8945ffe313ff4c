import { VictorError } from "./errors.js";

/** Any value that JSON can hold. All that is stored in a thread must be such a value. */
export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
/** An object whose values are JSON. A property that is `undefined` is dropped when it is stored. */
export type JsonObject = { readonly [key: string]: Json | undefined };

const MAX_DEPTH = 200;

/** True for an object literal, from any realm. False for arrays and class instances. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Sets an own property, even one called `__proto__`. */
export function setOwn(object: object, key: string, value: unknown): void {
  if (key !== "__proto__") (object as Record<string, unknown>)[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Reads an own property, never one of the prototype. */
export function getOwn<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/**
 * A deeply frozen copy that equals what a store would give back, so a live run and a resumed run see
 * the same. Properties that are `undefined` are dropped. Anything else that JSON would change throws
 * `not_serializable`, with its path under `name`.
 */
export function toJson<T>(value: T, name: string): T {
  return frozenCopy(value, [name]) as T;
}

/** As `toJson`, but the value itself may be `undefined`. */
export function toOptionalJson<T>(value: T, name: string): T {
  return value === undefined ? value : toJson(value, name);
}

function frozenCopy(value: unknown, path: (string | number)[]): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (Number.isFinite(value)) return (value as number) + 0; // JSON has no -0
  if (path.length > MAX_DEPTH) throw notJson(path.slice(0, 6), `circular or over ${MAX_DEPTH} levels deep`);

  if (Array.isArray(value)) {
    const items: unknown[] = [...value]; // of the exact size, where pushing would reserve 17 places
    for (let index = 0; index < items.length; index++) items[index] = copyAt(index, items[index], path);
    return Object.freeze(items);
  }
  if (!isPlainObject(value)) {
    throw notJson(path, typeof value === "number" ? value : (value?.constructor?.name ?? typeof value));
  }
  const object = {};
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) setOwn(object, key, copyAt(key, value[key], path));
  }
  return Object.freeze(object);
}

function copyAt(key: string | number, value: unknown, path: (string | number)[]): unknown {
  path.push(key);
  const copy = frozenCopy(value, path);
  path.pop();
  return copy;
}

function notJson([name, ...keys]: (string | number)[], found: string | number): VictorError {
  const path = keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
  return new VictorError(
    "not_serializable",
    `${name}${path} is ${found}, and only JSON can be stored. Convert it, or pass live objects in \`context\`.`,
  );
}

/** The value with the keys of every object sorted, so that equal values serialise alike. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    isPlainObject(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** The parsed text, or `undefined` if it is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The type of a value once it is JSON. A date becomes text, and what has no plain form becomes `Json`. */
export type AsJson<T> = unknown extends T
  ? Json
  : T extends Json
    ? T
    : T extends Date
      ? string
      : T extends undefined | void
        ? null
        : T extends
              | bigint
              | ReadonlyMap<unknown, unknown>
              | ReadonlySet<unknown>
              | ArrayBuffer
              | ArrayBufferView
              | { toJSON(): unknown }
          ? Json
          : { [Key in keyof T]: AsJson<Exclude<T[Key], undefined>> };
