import { toJsonSchema, toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { expect, test } from "vitest";
import { describeSchema } from "./schema.js";

const name = v.pipe(v.string(), v.minLength(1), v.description("Who"));

test.each(
  Object.entries({
    primitives: v.object({ a: v.string(), b: v.number(), c: v.boolean(), d: v.null(), e: v.unknown() }),
    optional: v.strictObject({
      a: v.optional(name, "x"),
      b: v.nullable(v.number()),
      c: v.nullish(v.string()),
    }),
    numbers: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(9)),
    nestedPipe: v.pipe(name, v.maxLength(5), v.regex(/^a/), v.email()),
    array: v.pipe(v.array(name), v.minLength(1), v.maxLength(3)),
    choices: v.union([v.picklist(["a", "b"]), v.literal(3), v.enum({ A: "x" })]),
    both: v.intersect([v.object({ a: name }), v.object({ b: name })]),
    transformed: v.pipe(v.string(), v.trim(), v.transform(Number), v.minValue(3)),
  }),
)("%s is described as valibot's own converter describes it", (_, schema) => {
  const { $schema, ...expected } = toJsonSchema(schema, { errorMode: "ignore", typeMode: "input" });
  expect(describeSchema(schema, "test")).toEqual(expected);
});

test("records, tuples and variants", () => {
  const text = { type: "string" };
  const variant = v.variant("kind", [v.object({ kind: v.literal("a") })]);
  expect(describeSchema(v.tuple([v.record(v.string(), v.string()), variant]), "test")).toEqual({
    type: "array",
    items: [
      { type: "object", additionalProperties: text },
      { anyOf: [{ type: "object", properties: { kind: { const: "a" } }, required: ["kind"] }] },
    ],
  });
});

test("a recursive schema is refused with advice that works", () => {
  const tree = v.object({ children: v.array(v.lazy(() => tree)) });
  expect(() => describeSchema(tree, "test")).toThrow("toStandardJsonSchema");
  expect(describeSchema(toStandardJsonSchema(tree), "test")).toHaveProperty("$defs");
});
