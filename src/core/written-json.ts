// JSON as models and people write it. Reading it never changes a value.
import { isPlainObject, type Json, tryParseJson } from "./json.js";

/** A string in either kind of quotes, a comma before a closing bracket, or a bare word with any colon after it. */
const TOKEN = /(["'])((?:\\.|(?!\1)[^\\])*)(\1?)|,(?=\s*[\]}])|\b([a-z_]\w*)(\s*:)?/gis;
/** An escape of JSON's or `\'`, or else one character that JSON does not allow in a string. */
const UNESCAPED = /\\(?:["\\/bfnrt']|u[\da-fA-F]{4})|[\\"\p{Cc}]/gu;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;
/** Only a text with one of these can have a number that JavaScript would spell otherwise. */
const MAY_BE_RESPELT = /\d\.\d*0\b|\d[eE]|[\d.]{16}|-0|\.0{6}/;

/**
 * JSON text, with the slips of someone who writes JavaScript or Python mended: single quotes, bare keys,
 * trailing commas, `True` and `None`, and raw line breaks or backslashes in a string. What is unfinished is
 * never completed, and text that this does not make valid comes back as it was.
 */
export function repairJson(text: string): string {
  if (tryParseJson(text) !== undefined) return text;
  let [hasRawBackslash, hasEscape] = [false, false];
  const escaped = (found: string) => {
    hasRawBackslash ||= found === "\\";
    hasEscape ||= /^\\[^"']/.test(found);
    return found === "\\'" ? "'" : found[1] ? found : JSON.stringify(found).slice(1, -1);
  };
  const repaired = text.replace(TOKEN, (_, quote, body, closing, word = "", colon) => {
    if (quote) return `"${body.replace(UNESCAPED, escaped)}${closing && '"'}`;
    return colon ? `"${word}":` : word.toLowerCase().replace("none", "null");
  });
  // Beside the `\w` of "D:\work\notes", nobody can tell whether `\n` is a line break.
  return (hasRawBackslash && hasEscape) || tryParseJson(repaired) === undefined ? text : repaired;
}

/** A number that JavaScript would spell otherwise or round, such as 2.50 or an id of 19 digits. */
export class WrittenNumber {
  constructor(readonly text: string) {}

  /** The number, or its text if it is too long for one. */
  get exact(): number | string {
    return this.isTooLong ? this.text : Number(this.text);
  }

  /** Whether it is too large for a JavaScript number to keep its digits. */
  get isTooLong(): boolean {
    const value = Number(this.text);
    const digits = this.text.replace(/[eE].*|\D/g, "").replace(/0+$/, "");
    return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && digits.length > 15);
  }
}

export type Written = Json | WrittenNumber | readonly Written[] | { readonly [key: string]: Written };

/** As `JSON.parse`, but a number whose spelling would be lost is a `WrittenNumber`. */
export function parseWritten(text: string): Written {
  const value: Json = JSON.parse(text);
  if (!MAY_BE_RESPELT.test(text)) return value;
  const spelt = JSON.parse(
    text.replace(STRING_OR_NUMBER, (found, number) => (number ? `"${number}"` : found)),
  );
  return withSpellings(value, spelt as never);
}

export function tryParseWritten(text: string): Written | undefined {
  try {
    return parseWritten(text);
  } catch {
    return undefined;
  }
}

/** `spelt` is the same value, with the text of each number in its place. */
function withSpellings(value: unknown, spelt: never): Written {
  if (Array.isArray(value)) return value.map((item, index) => withSpellings(item, spelt[index]));
  if (isPlainObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withSpellings(item, spelt[key])]),
    );
  const isLost =
    typeof value === "number" && (`${value}` !== spelt || Math.abs(value) > Number.MAX_SAFE_INTEGER);
  return isLost ? new WrittenNumber(spelt) : (value as Json);
}

/** The value with each written number as `convert` gives it. */
export function mapNumbers(value: Written, convert: (number: WrittenNumber) => Json): Json {
  if (value instanceof WrittenNumber) return convert(value);
  if (Array.isArray(value)) return value.map((item) => mapNumbers(item, convert));
  if (!isPlainObject(value)) return value as Json;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapNumbers(item as Written, convert)]),
  );
}

/** The parsed text, in which a number that would be rounded is the text of its digits. `undefined` if it is not JSON. */
export function parseExactly(text: string): Json | undefined {
  const written = tryParseWritten(text);
  return written === undefined ? written : mapNumbers(written, (number) => number.exact);
}

/** The outermost objects and lists in a text with other words around them. One that never closes runs to the end. */
export function bracketedIn(text: string): string[] {
  const found: string[] = [];
  let [start, depth, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const char = text[index] as string;
    if (inString) {
      if (char === "\\") index++;
      else inString = char !== '"';
    } else if (char === '"') inString = depth > 0;
    else if ("{[".includes(char) && !depth++) start = index;
    else if ("}]".includes(char) && depth && !--depth) found.push(text.slice(start, index + 1));
  }
  return depth ? [...found, text.slice(start)] : found;
}
