import { followReference } from "../../../core/agent/references.js";
import { getOrCreate } from "../../../core/get-or-create.js";
import { isPlainObject, type Json, type JsonObject } from "../../../core/json.js";
import type { ModelRequest, ToolSpec } from "../../../core/ports/model.js";

/** How a schema's keywords fare on a server. What it cannot take is told to the model in words, and validated here. */
export interface Dialect {
  accepts(keyword: string, value: Json): boolean;
}

/** llama.cpp unrolls a repetition, and refuses a schema whose grammar grows too large. */
export const LONGEST_REPETITION = 500;
const MAX_INLINED_REFERENCES = 200;

/** For llama.cpp's grammars, which Ollama and LM Studio also use. They have no lookahead or `\d`, and need anchors. */
export const GRAMMAR: Dialect = {
  accepts: (keyword, value) =>
    keyword !== "pattern" &&
    !(/^m(?:in|ax)(?:Length|Items)$/.test(keyword) && Number(value) > LONGEST_REPETITION),
};

/** Ollama drops every other keyword of a tool's schema without a word. */
export const OLLAMA_TOOLS: Dialect = {
  accepts: (keyword) =>
    ["type", "description", "enum", "items", "properties", "required", "anyOf"].includes(keyword),
};

const WORTH_TELLING = /^(?:m(?:in|ax)\w+|exclusiveM\w+|multipleOf|pattern|format|default)$/;

/** The limits among `keywords` that a model should know, such as `minimum 1`. */
function limitsIn(keywords: JsonObject): string[] {
  return Object.entries(keywords).flatMap(([keyword, value]) => {
    const isNoise = keyword === "pattern" && keywords.format; // zod gives each format its pattern
    const shown = keyword === "default" ? JSON.stringify(value) : value;
    return WORTH_TELLING.test(keyword) && !isNoise ? `${keyword} ${shown}` : [];
  });
}

export function adaptSchema(root: JsonObject, dialect: Dialect): JsonObject {
  let inlined = 0;
  const adapt = (node: unknown, within: readonly string[]): Json => {
    if (Array.isArray(node)) return node.map((item) => adapt(item, within));
    if (!isPlainObject(node)) return node as Json;
    const { $ref, ...own } = node;
    if (typeof $ref === "string" && !dialect.accepts("$ref", $ref)) {
      // A schema that refers to itself is shown once.
      const ends = within.includes($ref) || ++inlined > MAX_INLINED_REFERENCES;
      return adapt({ ...(ends ? {} : followReference($ref, root)), ...own }, [...within, $ref]);
    }

    const kept: Record<string, unknown> = {};
    for (const [written, given] of Object.entries(node as Record<string, Json>)) {
      const [keyword, value] = dialect.accepts(written, given) ? [written, given] : synonymOf(written, given);
      if (!dialect.accepts(keyword, value)) continue;
      if (/^(?:properties|\$defs|definitions)$/.test(keyword)) {
        const members = Object.entries(value ?? {}).map(([name, member]) => [name, adapt(member, within)]);
        kept[keyword] = Object.fromEntries(members);
      } else {
        kept[keyword] = /^(?:items|prefixItems|additionalProperties|\w+Of)$/.test(keyword)
          ? adapt(value, within)
          : value;
      }
    }
    const told = limitsIn(node as JsonObject).filter((limit) => !((limit.split(" ")[0] as string) in kept));
    if (told.length) kept.description = `${kept.description ?? ""} (${told.join(", ")})`.trim();
    return kept as JsonObject;
  };
  return adapt(root, ["#"]) as JsonObject;
}

function synonymOf(keyword: string, value: Json): [string, Json] {
  return keyword === "const" ? ["enum", [value]] : [keyword === "oneOf" ? "anyOf" : keyword, value];
}

/** Returns a function that puts a request's schemas in a server's dialects. A list of tools is adapted once. */
export function schemaAdapter(forTools: Dialect = GRAMMAR): (request: ModelRequest) => ModelRequest {
  const adapted = new WeakMap<readonly ToolSpec[], ToolSpec[]>();
  return ({ tools, output, ...request }) => ({
    ...request,
    tools: getOrCreate(adapted, tools, () =>
      tools.map((tool) => ({ ...tool, parameters: adaptSchema(tool.parameters, forTools) })),
    ),
    output: output && adaptSchema(output, GRAMMAR),
  });
}
