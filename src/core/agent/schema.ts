import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { invalidArgument, messageOf } from "../errors.js";
import { type Json, type JsonObject, toJson } from "../json.js";
import type { ToolCallPart } from "../ports/message.js";
import type { ToolSpec } from "../ports/model.js";
import { coerce, repairJson } from "./near-misses.js";
import { describeValibot, type ValibotNode } from "./valibot-schema.js";

/** A zod or valibot schema, any other Standard Schema, or `jsonSchema({...})`. */
export type Schema<Output = unknown> = StandardSchemaV1<unknown, Output>;

export type Checked<T> = { value: T; problem?: undefined } | { problem: string; value?: undefined };

const MAX_ISSUES_SHOWN = 8;

/** The JSON Schema that tells a model what to write. `owner` names the schema in an error. */
export function describeSchema(schema: Schema, owner: string): JsonObject {
  const standard: (StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>) | undefined =
    schema?.["~standard"];
  let described: object | undefined;
  try {
    described =
      standard?.vendor === "valibot" && !standard.jsonSchema
        ? describeValibot(schema as unknown as ValibotNode)
        : standard?.jsonSchema?.input({ target: "draft-07" });
  } catch (error) {
    throw invalidArgument(`The schema of ${owner} cannot be written as JSON Schema: ${messageOf(error)}`);
  }
  if (!described) {
    throw invalidArgument(
      `The schema of ${owner} has no JSON Schema. Use zod, valibot or jsonSchema({...}, schema).`,
    );
  }
  const text = JSON.stringify(toJson({ ...described, $schema: undefined }, owner), withoutTypeBounds);
  return toJson(JSON.parse(text), owner);
}

/** zod gives each integer the bounds of its type. They cost tokens, and small models copy them. */
function withoutTypeBounds(key: string, value: Json): Json | undefined {
  const bound = key === "minimum" ? Number.MIN_SAFE_INTEGER : key === "maximum" && Number.MAX_SAFE_INTEGER;
  return bound && value === bound ? undefined : value;
}

/** Reads JSON that a model wrote, with its near misses of `shape` mended. A problem is worded for that model. */
export function readJson(text: string, shape: JsonObject | undefined): Checked<Json> {
  try {
    // Refuses 1e999, and nesting that would overflow a validator's stack.
    return { value: toJson(coerce(JSON.parse(repairJson(text)), shape), "JSON") };
  } catch (error) {
    return { problem: `not valid JSON (${messageOf(error)})` };
  }
}

export function readArguments(call: ToolCallPart, tools: readonly ToolSpec[]): Checked<Json> {
  return readJson(call.arguments.trim() || "{}", tools.find(({ name }) => name === call.name)?.parameters);
}

/** The value that comes back is a copy, which its receiver may change. */
export async function validate<T>(schema: Schema<T> | undefined, json: Json): Promise<Checked<T>> {
  const value = structuredClone(json) as T;
  const result = (await schema?.["~standard"].validate(value)) ?? { value };
  if (!result.issues) return { value: result.value };
  const problems = result.issues.slice(0, MAX_ISSUES_SHOWN).map(({ path = [], message }) => {
    const keys = path.map((segment) => String(typeof segment === "object" ? segment.key : segment));
    return keys.length ? `${keys.join(".")}: ${message}` : message;
  });
  return { problem: problems.join("; ") };
}
