import { invalidArgument } from "../../core/errors.js";
import { getOwn, isPlainObject, type Json, type JsonObject } from "../../core/json.js";

type Plain = string | number | boolean | null;

/**
 * Conditions on one field of an entry's metadata, in a `Filter`. All of them must hold. `gt`, `gte`, `lt` and
 * `lte` compare two numbers or two texts, such as ISO dates.
 */
export interface Comparison {
  /** The field must have one of these values. */
  in?: readonly Plain[];
  /** The field must not have this value. */
  not?: Plain;
  gt?: number | string;
  gte?: number | string;
  lt?: number | string;
  lte?: number | string;
}

/**
 * Selects the entries of an index by their metadata, as in `{ kind: "note", year: { gte: 2025 } }`. Each
 * field must equal its value, be a list that holds it, or pass its comparisons. A filter can also be a
 * function that returns true for the entries to keep.
 */
export type Filter<Metadata = JsonObject> =
  { readonly [field: string]: Plain | Comparison } | ((metadata: Metadata, id: string) => boolean);

type Test = (value: Json | undefined, given: never) => boolean;

const has: Test = (value, given) => value === given || (Array.isArray(value) && value.includes(given));
const ordered =
  (holds: (value: number, given: number) => boolean): Test =>
  (value, given) =>
    typeof value === typeof given && holds(value as number, given);

const TESTS: Record<keyof Comparison, Test> = {
  in: (value, given: never[]) => given.some((one) => has(value, one)),
  not: (value, given) => !has(value, given),
  gt: ordered((value, given) => value > given),
  gte: ordered((value, given) => value >= given),
  lt: ordered((value, given) => value < given),
  lte: ordered((value, given) => value <= given),
};

/** A filter that cannot be read is refused, since passing over a part of it could show one user another's entries. */
export function compileFilter(filter: Filter): (metadata: JsonObject, id: string) => boolean {
  if (typeof filter === "function") return (metadata, id) => !!filter(metadata, id);
  if (!isPlainObject(filter)) throw invalidArgument("A filter is an object of fields, or a function.");
  const conditions = Object.entries(filter).flatMap(([field, wanted]) => {
    const comparisons =
      isPlainObject(wanted) && Object.keys(wanted).length
        ? Object.entries(wanted)
        : [["in", [wanted]] as const];
    return comparisons.map(([name, given]) => {
      const test = getOwn<Test>(TESTS, name);
      const values: unknown[] = name === "in" && Array.isArray(given) ? given : [given];
      const arePlain = values.every(
        (value) => value === null || ["string", "number", "boolean"].includes(typeof value),
      );
      if (test && arePlain && Array.isArray(given) === (name === "in"))
        return { field, test, given: given as never };
      throw invalidArgument(
        `The filter on "${field}" must be text, a number, a boolean or null, or compare with ${Object.keys(TESTS).join(", ")}. Only \`in\` takes a list.`,
      );
    });
  });
  return (metadata) => conditions.every(({ field, test, given }) => test(getOwn(metadata, field), given));
}
