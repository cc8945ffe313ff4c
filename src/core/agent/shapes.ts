// What a JSON Schema says of one value, once its references and unions are followed.
import { getOwn, isPlainObject, type Json, type JsonObject } from "../json.js";
import { followReference } from "./references.js";

const MAX_DEPTH = 20;

/** One alternative of a schema. With no `types`, it takes anything. */
export interface Shape {
  types?: string[];
  /** Those of an enum or a const. */
  values?: readonly Json[];
  properties?: Readonly<Record<string, JsonObject>>;
  patternProperties?: unknown;
  additionalProperties?: unknown;
  required?: readonly string[];
  items?: unknown;
  prefixItems?: unknown;
}

export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** The alternatives of `schema`, which is a part of `root`. An integer counts as a number. */
export function shapesOf(schema: unknown, root: JsonObject, seen: readonly unknown[] = []): Shape[] {
  if (!isPlainObject(schema) || seen.includes(schema) || seen.length > MAX_DEPTH) return [{}];
  const { $ref, anyOf, oneOf, allOf, type, nullable } = schema;
  const within = (part: unknown) => shapesOf(part, root, [...seen, schema]);
  const values = "const" in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined;
  const named = type === undefined ? values?.map(typeOf) : [type].flat();
  const types = named?.map((name) => (name === "integer" ? "number" : `${name}`));

  const parts = [
    ...(typeof $ref === "string" ? [within(followReference($ref, root))] : []),
    ...(Array.isArray(allOf) ? allOf.map(within) : []),
    ...[anyOf, oneOf].flatMap((union) => (Array.isArray(union) ? [union.flatMap(within)] : [])),
  ];
  const shapes = parts.reduce<Shape[]>(
    // Several unions at once would multiply, and nothing is mended by a guess at them.
    (left, right) =>
      left.length > 1 && right.length > 1 ? [{}] : left.flatMap((a) => right.map((b) => both(a, b))),
    [{ ...schema, types, values }],
  );
  return nullable === true ? [...shapes, { types: ["null"] }] : shapes;
}

function both(a: Shape, b: Shape): Shape {
  return {
    ...a,
    ...b,
    types: a.types && b.types ? a.types.filter((type) => b.types?.includes(type)) : (a.types ?? b.types),
    values: b.values ?? a.values,
    properties: { ...a.properties, ...b.properties },
    required: [a.required ?? [], b.required ?? []].flat(),
  };
}

export const takes = ({ types }: Shape, type: string) => !types || types.includes(type);

/** The schema of an object's field, if the shape says what it is. */
export function fieldOf(
  { properties = {}, patternProperties, additionalProperties }: Shape,
  key: string,
): unknown {
  return getOwn(properties, key) ?? (patternProperties ? undefined : additionalProperties);
}

export function itemOf({ items, prefixItems = items }: Shape, index: number): unknown {
  return Array.isArray(prefixItems)
    ? (prefixItems[index] ?? (prefixItems === items ? undefined : items))
    : items;
}

export const requires = ({ required }: Shape, key: string) =>
  Array.isArray(required) && required.includes(key);
