import { followReference } from "../../../core/agent/references.js";
import type { JsonObject } from "../../../core/json.js";
import type { ToolSpec } from "../../../core/ports/model.js";
import { ANY, type CallSyntax } from "../text/markup.js";
import { JSON_RULES } from "./grammar.js";
import { literal } from "./grammar-state.js";

const piece = (text: string) => text.split(ANY).map(literal).join(" [a-zA-Z0-9_.:-]{1,64} ");

/**
 * The grammar of a reply's calls, from the opening of the first. It rules out only what is surely wrong:
 * broken markup or JSON, and a tool or a key that does not exist. Values are left to validation, since a
 * grammar would bend a wrong one into some other value. Arguments that are not JSON are left free.
 */
export function callGrammar(
  { opens, afterName, fields, next, close }: CallSyntax,
  tools: readonly ToolSpec[],
): string {
  const calls = tools.map(
    ({ name }, index) => `${literal(name)} ${piece(afterName)} ${fields ? '""' : `arguments${index}`}`,
  );
  const rest = fields ? String.raw`[^\x00]*` : `${next ? `( ${piece(next)} call )* ` : ""}${piece(close)}`;
  return [
    `root ::= ( ${opens.map(piece).join(" | ")} ) call ${rest}`,
    `call ::= ${calls.join(" | ")}`,
    ...tools.map(({ parameters }, index) => `arguments${index} ::= ${argumentsOf(parameters)}`),
    // A raw line break or backslash is mended later. Ruled out here, it could make the model end the string.
    String.raw`char ::= [^"\\] | "\\" [^\x00]`,
    JSON_RULES,
  ].join("\n");
}

function argumentsOf(root: JsonObject): string {
  const schema = (typeof root.$ref === "string" ? followReference(root.$ref, root) : root) as JsonObject;
  const {
    properties,
    required,
    type,
    description,
    title,
    $schema,
    $defs,
    definitions,
    additionalProperties,
    ...others
  } = schema ?? {};
  const keys = Object.keys(properties ?? {}).map((key) => literal(`${JSON.stringify(key)}: `));
  // Other keywords, such as `anyOf`, may bring more keys.
  if (!keys.length || additionalProperties || Object.keys(others).length) return "object";
  const field = `( ${keys.join(" | ")} ) value`;
  return `"{" ( ${field} ( ", " ${field} )* )${Array.isArray(required) && required.length ? "" : "?"} "}"`;
}
