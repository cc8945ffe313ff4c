import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { invalidArgument, messageOf, type VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { type Json, type JsonObject, toJson } from "../json.js";
import type { ToolCallPart } from "../ports/message.js";
import type { ToolSpec } from "../ports/model.js";
import { parseWritten, repairJson } from "../written-json.js";
import { lossesIn } from "./lost-values.js";
import { coerce } from "./near-misses.js";
import { convertWanted, DATE_WANTED, type Issue, keysOf, wantsDate } from "./typed-values.js";
import { describeValibot, type ValibotNode } from "./valibot-schema.js";
import { describeZod, ZOD_OPTIONS, type ZodNode } from "./zod-schema.js";

/**
 * Describes and validates a tool's arguments or a typed answer. It is a zod or valibot schema, any other
 * Standard Schema, or `jsonSchema({...})`.
 */
export type Schema<Output = unknown> = StandardSchemaV1<unknown, Output>;

/** A `value` that was read or validated, or else the `problem` with it. */
export type Checked<T> = { value: T; problem?: undefined } | { problem: string; value?: undefined };

const MAX_ISSUES_SHOWN = 8;
const descriptions = /* @__PURE__ */ new WeakMap<Schema, JsonObject>();

/** The JSON Schema that tells a model what to write. `owner` names the schema in an error. */
export function describeSchema(schema: Schema, owner: string): JsonObject {
  let described: object | undefined;
  try {
    described = describeAny(schema);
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

function describeAny(schema: Schema): object | undefined {
  const standard: (StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>) | undefined =
    schema?.["~standard"];
  const isZod = standard ? standard.vendor === "zod" : isEarlyZod(schema);
  if (standard?.jsonSchema)
    return standard.jsonSchema.input({ target: "draft-07", libraryOptions: isZod ? ZOD_OPTIONS : undefined });
  if (isZod) return describeZod(schema as ZodNode);
  return standard?.vendor === "valibot" ? describeValibot(schema as unknown as ValibotNode) : undefined;
}

/** Zod was no Standard Schema before 3.24. */
interface EarlyZod {
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: Issue[] } }>;
}

const isEarlyZod = (schema: unknown): schema is EarlyZod =>
  !!(schema as EarlyZod | undefined)?.safeParseAsync;

/** zod gives each integer the bounds of its type. They cost tokens, and small models copy them. */
function withoutTypeBounds(key: string, value: Json): Json | undefined {
  const bound = key === "minimum" ? Number.MIN_SAFE_INTEGER : key === "maximum" && Number.MAX_SAFE_INTEGER;
  return bound && value === bound ? undefined : value;
}

/**
 * Parses JSON that a model wrote, and mends small slips, such as a number in quotes where the JSON Schema
 * `shape` wants a number. It returns `{ value }`, or `{ problem }` with a message for the model.
 */
export function readJson(text: string, shape: JsonObject | undefined): Checked<Json> {
  try {
    // Refuses nesting that would overflow a validator's stack.
    return { value: toJson(coerce(parseWritten(repairJson(text)), shape), "JSON") };
  } catch (error) {
    if ((error as VictorError).code === "invalid_argument") return { problem: messageOf(error) };
    const hint = /\\[^"\\/bfnrt]/.test(text.replaceAll("\\\\", "")) ? ". Write each backslash as two" : "";
    return { problem: `not valid JSON (${messageOf(error)})${hint}` };
  }
}

/**
 * Parses the arguments of a model's tool call, and mends small slips with the help of that tool's schema. It
 * returns `{ value }`, or `{ problem }` with a message for the model. It does not validate the value.
 */
export function readArguments(call: ToolCallPart, tools: readonly ToolSpec[]): Checked<Json> {
  return readJson(call.arguments.trim() || "{}", tools.find(({ name }) => name === call.name)?.parameters);
}

/** The value that comes back is a copy, which its receiver may change. */
export async function validate<T>(schema: Schema<T> | undefined, json: Json): Promise<Checked<T>> {
  const holder: { value: unknown } = { value: structuredClone(json) };
  for (;;) {
    const { value, issues } = await check(schema, holder.value);
    if (!issues) {
      const losses = schema
        ? lossesIn(json, value, () =>
            getOrCreate(descriptions, schema, () => describeSchema(schema, "a value")),
          )
        : [];
      return losses.length
        ? { problem: losses.slice(0, MAX_ISSUES_SHOWN).join("; ") }
        : { value: value as T };
    }
    if (convertWanted(holder, issues)) continue;
    const problems = issues.slice(0, MAX_ISSUES_SHOWN).map((issue) => {
      const message = wantsDate(issue) ? DATE_WANTED : issue.message;
      return issue.path?.length ? `${keysOf(issue).join(".")}: ${message}` : message;
    });
    return { problem: problems.join("; ") };
  }
}

async function check(
  schema: Schema | undefined,
  value: unknown,
): Promise<{ value?: unknown; issues?: readonly Issue[] }> {
  if (!schema) return { value };
  if (schema["~standard"] || !isEarlyZod(schema)) return schema["~standard"].validate(value);
  const { data, error } = await schema.safeParseAsync(value);
  return { value: data, issues: error?.issues };
}
