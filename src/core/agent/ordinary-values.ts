import { toBase64 } from "@exodus/bytes/base64.js";
import { isPlainObject } from "../json.js";

/** Beyond this the value is left as it is, for `toJson` to refuse with its path. */
const MAX_DEPTH = 200;

/**
 * A tool's result, with the ordinary objects in it as JSON can show them: a date, a map, a set, a big integer,
 * bytes, an error, an instance of a class. What is JSON already keeps its identity. What has nothing to
 * show, such as a promise or a stream, stays as it is.
 */
export function asOrdinaryJson(value: unknown, open: unknown[] = []): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return `${value}`;
  if (typeof value !== "object" || !value || open.includes(value) || open.length > MAX_DEPTH) return value;
  open.push(value);
  const converted = convert(value, (item) => asOrdinaryJson(item, open));
  open.pop();
  return converted;
}

function convert(value: object, inner: (item: unknown) => unknown): unknown {
  if (Array.isArray(value)) {
    const items = Array.from(value, (item) => inner(item) ?? null);
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (value instanceof ArrayBuffer || value instanceof Uint8Array)
    return { base64: toBase64(new Uint8Array(value)) };
  const { toJSON } = value as { toJSON?: unknown };
  // An error's own fields often hold the request, with its key.
  if (value instanceof Error) return { name: value.name, message: value.message };
  if (typeof toJSON === "function") return inner(toJSON.call(value));
  if (value instanceof RegExp || value instanceof URLSearchParams) return `${value}`;
  if (value instanceof Map || value instanceof Headers) {
    const pairs = [...(value as Map<unknown, unknown>)];
    return inner(pairs.every(([key]) => typeof key === "string") ? Object.fromEntries(pairs) : pairs);
  }
  if (value instanceof Set || ArrayBuffer.isView(value)) return inner(Array.from(value as Set<unknown>));

  const fields = Object.entries(value);
  const shown = fields.flatMap(([key, item]) => (typeof item === "function" ? [] : [[key, inner(item)]]));
  const isSame =
    shown.length === fields.length && shown.every(([, item], index) => item === fields[index]?.[1]);
  const isLive = !isPlainObject(value) && (!shown.length || "then" in value || Symbol.asyncIterator in value);
  return isLive || (isSame && isPlainObject(value)) ? value : Object.fromEntries(shown);
}
