import type { JsonObject } from "../json.js";
import { BIG_INTEGER, DATE } from "./typed-values.js";

/** The parts of a valibot schema or action that we read. They are plain objects, so no import is needed. */
export interface ValibotNode {
  kind: string;
  type: string;
  pipe?: ValibotNode[];
  entries?: Record<string, ValibotNode>;
  wrapped?: ValibotNode;
  item?: ValibotNode;
  items?: ValibotNode[];
  value?: ValibotNode;
  options?: unknown[];
  literal?: unknown;
  default?: unknown;
  requirement?: unknown;
  description?: string;
}

const OPTIONAL = ["optional", "exact_optional", "nullish"];

/**
 * What a valibot schema accepts, as JSON Schema. A check that has no keyword here still validates: the
 * model is just not told of it. Valibot's own converter would add 3 kB to every agent, zod users' too.
 */
export function describeValibot(node: ValibotNode): JsonObject {
  const described = describeType(node);
  for (const action of node.pipe?.flatMap(flatten) ?? []) {
    // What follows a change of type is about the output.
    if (action.type === "transform" || action.type.startsWith("to_num")) break;
    Object.assign(described, describeAction(action, described.type));
  }
  if (!["function", "bigint"].includes(typeof node.default) && !(node.default instanceof Date))
    described.default = node.default;
  return described as JsonObject;
}

function flatten(node: ValibotNode): ValibotNode[] {
  return node.pipe?.flatMap(flatten) ?? [node];
}

function describeType(node: ValibotNode): Record<string, unknown> {
  const { type, entries, wrapped, options } = node;
  const describeAll = (nodes: unknown) => (nodes as ValibotNode[]).map(describeValibot);
  if (entries) {
    const fields = Object.entries(entries);
    return {
      type: "object",
      properties: Object.fromEntries(fields.map(([name, field]) => [name, describeValibot(field)])),
      required: fields.flatMap(([name, field]) => (OPTIONAL.includes(field.type) ? [] : name)),
      additionalProperties: type === "strict_object" ? false : undefined,
    };
  }
  if (wrapped) {
    const inner = describeValibot(wrapped);
    return type.startsWith("null") ? { anyOf: [inner, { type: "null" }] } : { ...inner };
  }
  if (node.item) return { type: "array", items: describeValibot(node.item) };
  if (node.items) return { type: "array", items: describeAll(node.items) };
  switch (type) {
    case "string":
    case "number":
    case "boolean":
    case "null":
      return { type };
    case "date":
      return { ...DATE };
    case "bigint":
      return { ...BIG_INTEGER };
    case "any":
    case "unknown":
      return {};
    case "record":
      return { type: "object", additionalProperties: describeValibot(node.value as ValibotNode) };
    case "literal":
      return { const: node.literal };
    case "picklist":
    case "enum":
      return {
        type: options?.every((option) => typeof option === "string") ? "string" : undefined,
        enum: options,
      };
    case "union":
    case "variant":
      return { anyOf: describeAll(options) };
    case "intersect":
      return { allOf: describeAll(options) };
  }
  throw new Error(`use toStandardJsonSchema() from @valibot/to-json-schema for its "${type}"`);
}

function describeAction(
  { type, requirement, description }: ValibotNode,
  valueType: unknown,
): object | undefined {
  const size = valueType === "array" ? "Items" : "Length";
  if (type.endsWith("_value") && typeof requirement !== "number") return undefined;
  return {
    description: { description },
    integer: { type: "integer" },
    min_value: { minimum: requirement },
    max_value: { maximum: requirement },
    min_length: { [`min${size}`]: requirement },
    max_length: { [`max${size}`]: requirement },
    regex: { pattern: (requirement as RegExp | undefined)?.source },
    email: { format: "email" },
    iso_date: { format: "date" },
  }[type];
}
