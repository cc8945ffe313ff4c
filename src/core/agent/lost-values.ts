// A schema can accept a value and lose part of it: zod and valibot drop a key that they do not know, and
// `z.coerce.date()` reads any text that JavaScript can make a date of.
import { getOwn, isPlainObject, type Json, type JsonObject } from "../json.js";
import { hintFor, isSpeltAlike } from "../options.js";
import { fieldOf, itemOf, shapesOf } from "./shapes.js";
import { DATE, DATE_WANTED, dateOf } from "./typed-values.js";

/** What `parsed` has lost of `written`, worded for the model. `describe` is asked only if something differs. */
export function lossesIn(written: Json, parsed: unknown, describe: () => JsonObject): string[] {
  const visit = (given: unknown, got: unknown, path: readonly string[]): string[] => {
    const at = path.length ? `${path.join(".")}: ` : "";
    if (typeof given === "string" && got instanceof Date && !dateOf(given)) {
      const isPlainDate = ({ format, pattern }: JsonObject) => format === DATE.format && !pattern;
      return (shapesAt(describe(), written, path) as JsonObject[]).some(isPlainDate)
        ? [at + DATE_WANTED]
        : [];
    }
    const areAlike = Array.isArray(given) ? Array.isArray(got) : isPlainObject(given) && isPlainObject(got);
    if (!areAlike) return [];

    return Object.entries(given as object).flatMap(([key, value]) => {
      if (key in (got as object)) return visit(value, getOwn(got as JsonObject, key), [...path, key]);
      if (value === null || Array.isArray(given)) return [];
      const shapes = shapesAt(describe(), written, path);
      const names = shapes.flatMap(({ properties = {} }) => Object.keys(properties));
      // One more key does no harm, unless it may have been meant for a field of the schema.
      const isOpen = ({ properties = {} }) =>
        Object.keys(properties).some((name) => !(name in (given as object)));
      const mayBeMeant = shapes.every(isOpen) || names.some((name) => isSpeltAlike(name, key));
      return mayBeMeant && !names.includes(key)
        ? [`${at}There is no field "${key}". ${hintFor(key, names)}`]
        : [];
    });
  };
  return visit(written, parsed, []);
}

function shapesAt(root: JsonObject, value: unknown, path: readonly string[]) {
  let [shapes, inner] = [shapesOf(root, root), value];
  for (const key of path) {
    const isList = Array.isArray(inner);
    shapes = shapes.flatMap((shape) => {
      const part = isList ? itemOf(shape, Number(key)) : fieldOf(shape, key);
      return part ? shapesOf(part, root).filter(({ types }) => `${types}` !== "null") : [];
    });
    inner = getOwn(inner as JsonObject, key);
  }
  return shapes;
}
