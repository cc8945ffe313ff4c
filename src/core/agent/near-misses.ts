import { getOwn, isPlainObject, type Json, type JsonObject, tryParseJson } from "../json.js";

/** A string in either kind of quotes, a comma before a closing bracket, or a bare word with any colon after it. */
const TOKEN = /(["'])((?:\\.|(?!\1)[^\\])*)(\1?)|,(?=\s*[\]}])|\b([a-z_]\w*)(\s*:)?/gis;
/** What JSON does not allow inside a string. A valid escape is matched so that it is passed over. */
const UNESCAPED = /\\["\\/bfnrtu']|[\\"\p{Cc}]/gu;

/**
 * JSON text, with the slips of someone who writes JavaScript or Python mended: single quotes, bare keys,
 * trailing commas, `True` and `None`, and raw line breaks or backslashes in a string. What is unfinished is
 * never completed, and text that this does not make valid comes back as it was.
 */
export function repairJson(text: string): string {
  if (tryParseJson(text) !== undefined) return text;
  const escaped = (found: string) =>
    found === "\\'" ? "'" : found[1] ? found : JSON.stringify(found).slice(1, -1);
  const repaired = text.replace(TOKEN, (_, quote, body, closing, word = "", colon) => {
    if (quote) return `"${body.replace(UNESCAPED, escaped)}${closing && '"'}`;
    return colon ? `"${word}":` : word.toLowerCase().replace("none", "null");
  });
  return tryParseJson(repaired) === undefined ? text : repaired;
}

/**
 * The value as its JSON Schema wants it, where only one reading is possible: "3" for 3 and the reverse,
 * one item for a list, an enum's value in other letter case, `null` for a field that may be left out.
 * A value that the schema allows never changes. What is still wrong is left for validation to name.
 */
export function coerce(value: Json, schema: JsonObject = {}): Json {
  const choices = (schema.anyOf ?? [schema]) as JsonObject[];
  const types = choices.flatMap(({ type }) => type);
  const takes = (type: string) => types.includes(type) || types.includes(undefined);

  // A longer run of digits would be rounded.
  if (typeof value === "string" && !takes("string") && !/^-?\d{16}/.test(value)) {
    value = tryParseJson(repairJson(value)) ?? value;
  }
  if (choices.length > 1 || value === null) return value;

  const { type, items, properties = {}, required = [], enum: names = [] } = schema as Shape;
  if (type === "array") return [value].flat().map((item) => coerce(item, items));
  if (type === "string" && Number.isSafeInteger(value)) value = `${value}`;
  if (!isPlainObject(value)) {
    const [only, other] = names.filter((name) => `${name}`.toLowerCase() === `${value}`.toLowerCase());
    return other === undefined ? (only ?? value) : value;
  }
  const fields = Object.entries(value as Record<string, Json>).flatMap(([key, item]) => {
    const field = getOwn(properties, key);
    const isNothing = item === null && field?.type && !`${field.type}`.includes("null");
    return isNothing && !required.includes(key) ? [] : [[key, coerce(item, field)]];
  });
  return Object.fromEntries(fields);
}

interface Shape {
  type?: Json;
  items?: JsonObject;
  properties?: Record<string, JsonObject>;
  required?: string[];
  enum?: Json[];
}
