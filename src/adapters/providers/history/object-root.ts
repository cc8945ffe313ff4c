import { shapesOf } from "../../../core/agent/shapes.js";
import { canonicalJson, getOwn, type JsonObject } from "../../../core/json.js";
import type { ToolSpec } from "../../../core/ports/model.js";

/**
 * Anthropic, OpenAI and Bedrock refuse a tool whose schema has a union or no type at its root, and Ollama shows
 * it with no fields. So the alternatives become one object. A call is still validated by the real schema.
 */
export function withObjectRoot(tool: ToolSpec): ToolSpec {
  const { anyOf, oneOf, allOf, $ref, ...rest } = tool.parameters;
  if (!(anyOf ?? oneOf ?? allOf ?? $ref))
    return rest.type === "object" ? tool : { ...tool, parameters: { ...rest, type: "object" } };

  const shapes = shapesOf(tool.parameters, tool.parameters);
  const names = [...new Set(shapes.flatMap(({ properties = {} }) => Object.keys(properties)))];
  const schemaOf = (name: string) => {
    const all = shapes.flatMap(({ properties = {} }) => getOwn(properties, name) ?? []);
    const different = [...new Map(all.map((schema) => [canonicalJson(schema), schema])).values()];
    return different.length > 1 ? { anyOf: different } : (different[0] as JsonObject);
  };
  const forms = shapes.map(({ properties = {} }) => {
    const fields = Object.entries(properties).map(([name, schema]) =>
      schema?.const === undefined ? name : `${name}: ${JSON.stringify(schema.const)}`,
    );
    return `{ ${fields.join(", ")} }`;
  });
  const choice = shapes.length > 1 ? `Give one of: ${forms.join(" or ")}` : "";
  const parameters = {
    ...rest,
    type: "object",
    description: `${rest.description ?? ""} ${choice}`.trim() || undefined,
    properties: Object.fromEntries(names.map((name) => [name, schemaOf(name)])),
    required: names.filter((name) => shapes.every(({ required }) => required?.includes(name))),
  };
  return { ...tool, parameters: parameters as JsonObject };
}
