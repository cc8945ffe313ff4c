import { type Schema as Draft, Validator } from "@cfworker/json-schema";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { Schema } from "./schema.js";

/**
 * Turns a plain JSON Schema into a schema for a tool's `input` or a run's `output`, so that you need no
 * schema library. Values are validated against it. Pass `validator` to validate with a Standard Schema
 * instead, such as one that cannot be converted to JSON Schema.
 */
export function jsonSchema<T = Record<string, unknown>>(
  definition: object,
  validator?: Schema<T>,
): Schema<T> {
  const describe = () => ({ ...definition });
  let compiled: Validator | undefined;

  const validate = (value: unknown): StandardSchemaV1.Result<T> => {
    // The validator marks the schema that it is given, so it gets a copy.
    compiled ??= new Validator(structuredClone(definition) as Draft, "2020-12", false);
    const { valid, errors } = compiled.validate(value);
    if (valid) return { value: value as T };
    // Each failure is also reported for every keyword above it. The innermost says what is wrong.
    const innermost = errors.filter(({ keyword }) => !ENCLOSING_KEYWORDS.includes(keyword));
    const issues = (innermost.length ? innermost : errors).map(({ error, instanceLocation }) => ({
      message: error,
      path: instanceLocation.split("/").slice(1).map(decodeURIComponent),
    }));
    return { issues };
  };

  const standard: StandardSchemaV1.Props<unknown, T> & StandardJSONSchemaV1.Props<unknown, T> = {
    version: 1,
    vendor: "victor-edge",
    validate: validator ? (value) => validator["~standard"].validate(value) : validate,
    jsonSchema: { input: describe, output: describe },
  };
  return { "~standard": standard };
}

const ENCLOSING_KEYWORDS = ["properties", "items", "prefixItems", "allOf", "$ref", "false"];
