// Models write values that are nearly what the schema wants. Each is mended only where one reading is possible.
// A value that the schema allows never changes, and what is still wrong is left for validation to name.
import { invalidArgument } from "../errors.js";
import { isPlainObject, type Json, type JsonObject } from "../json.js";
import { repairJson, tryParseWritten, type Written, WrittenNumber } from "../written-json.js";
import { fieldOf, itemOf, requires, type Shape, shapesOf, takes, typeOf } from "./shapes.js";

/**
 * The value as its JSON Schema wants it: "3" for 3 and the reverse, one item for a list, an enum's value in
 * other letter case, `null` for a field that may be left out. A number that would be rounded throws.
 */
export function coerce(value: Written, root: JsonObject = {}): Json {
  return mend(value, root, root);
}

/**
 * The arguments of a call whose format has only texts, as XML has. What a text cannot say by itself is settled
 * here: nothing, `null`, or a list or object where text would do too. `coerce` reads the rest later.
 */
export function typedFields(fields: readonly (readonly [string, string])[], root: JsonObject = {}): string {
  const shape = shapesOf(root, root).find((one) => takes(one, "object")) ?? {};
  const written = fields.flatMap(([key, text]) => {
    const shapes = shapesOf(fieldOf(shape, key), root);
    const takesText = shapes.some((one) => takes(one, "string") && one.values?.includes(text) !== false);
    const names = (type: string) => shapes.some(({ types }) => types?.includes(type));
    const json = repairJson(text.trim());
    if (!json && !takesText && !requires(shape, key)) return [];
    const type = json || takesText ? typeWritten(tryParseWritten(json)) : "null";
    const isPlainly =
      ["null", "array", "object"].includes(type) && !shapes.some(({ values }) => values?.includes(text));
    const value = names(type) && (isPlainly || !takesText) ? json || "null" : JSON.stringify(text);
    return `${JSON.stringify(key)}:${value}`;
  });
  return `{${written.join(",")}}`;
}

const typeWritten = (value: unknown) => (value instanceof WrittenNumber ? "number" : typeOf(value));

function mend(value: Written, schema: unknown, root: JsonObject): Json {
  const shapes = shapesOf(schema, root);
  const type = typeWritten(value);
  const fitting = shapes.filter((shape) => takes(shape, type));
  if (type === "number") {
    const text = value instanceof WrittenNumber ? value.text : `${value}`;
    const isTooLong = value instanceof WrittenNumber && value.isTooLong;
    if (fitting.length && !isTooLong) return Number(text);
    // A server that parsed the call for us may have rounded it, and then it is spelt as JavaScript spells it.
    const mayBeRounded = isTooLong && `${Number(text)}` === text;
    if (shapes.some(({ types }) => types?.includes("string")) && !mayBeRounded) return text;
    const mayBeItem = !fitting.length && shapes.some(({ types }) => types?.includes("array"));
    if (isTooLong && !mayBeItem) throw tooLong(text);
  }
  if (!fitting.length) return inAnotherType(value, shapes, schema, root);
  if (Array.isArray(value)) {
    const [shape = {}] = fitting.length === 1 ? fitting : [];
    return value.map((item, index) => mend(item, itemOf(shape, index), root));
  }
  if (isPlainObject(value)) return mendFields(value as Record<string, Written>, fitting, root);
  if (typeof value !== "string" || fitting.some(({ values }) => values?.includes(value) ?? true))
    return value as Json;

  const alike = new Set(fitting.flatMap(({ values = [] }) => values).filter((name) => sameWord(name, value)));
  return alike.size === 1 ? ([...alike][0] as Json) : inAnotherType(value, shapes, schema, root);
}

const sameWord = (name: Json, text: string) =>
  typeof name === "string" && name.toLowerCase() === text.toLowerCase();

/** For a value that no alternative takes as it is: what its text spells, or else a list of it. */
function inAnotherType(value: Written, shapes: readonly Shape[], schema: unknown, root: JsonObject): Json {
  const text = typeof value === "string" ? value.trim() : undefined;
  const spelt = text === undefined ? undefined : tryParseWritten(repairJson(text));
  if (
    spelt !== undefined &&
    typeof spelt !== "string" &&
    shapes.some((shape) => takes(shape, typeWritten(spelt)))
  )
    return mend(spelt, schema, root);

  const lists = shapes.filter(({ types }) => types?.some((type) => type !== "null"));
  const [list] =
    lists.length === 1 && `${lists[0]?.types?.filter((type) => type !== "null")}` === "array" ? lists : [];
  // A text that opens a list was meant as one, and is broken.
  const isItem = list && value !== null && text !== "" && !text?.startsWith("[");
  const item = list && itemOf(list, 0);
  if (isItem && !shapesOf(item, root).some(({ types }) => types?.includes("array")))
    return [mend(value, item, root)];
  return mend(value, {}, root);
}

function mendFields(value: Record<string, Written>, shapes: readonly Shape[], root: JsonObject): Json {
  // Of several kinds of object, a field with fixed values may say which is meant.
  const isTagged = (shape: Shape) =>
    Object.entries(value).every(([key, item]) =>
      shapesOf(fieldOf(shape, key), root).some(({ values }) => values?.includes(item as Json) ?? true),
    );
  const meant = shapes.length > 1 ? shapes.filter(isTagged) : shapes;
  const [shape = {}] = meant.length === 1 ? meant : [];
  const fields = Object.entries(value).flatMap(([key, item]) => {
    const field = fieldOf(shape, key);
    const isNothing = item === null && !shapesOf(field, root).some((one) => takes(one, "null"));
    return isNothing && !requires(shape, key) ? [] : [[key, mend(item, field, root)]];
  });
  return Object.fromEntries(fields);
}

function tooLong(text: string): Error {
  return invalidArgument(
    `${text.slice(0, 50)} has more digits than a number can keep. Write it in quotes, if the field takes text`,
  );
}
