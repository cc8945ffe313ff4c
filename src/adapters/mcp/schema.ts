// Servers write their schemas in any draft, with the patterns of any language. Our validator and the
// providers read draft 2020-12, whose patterns have the u flag.
import { isPlainObject } from "../../core/json.js";

type Node = Record<string, unknown>;

/** The keywords that hold a schema or a list of them. Others, such as `default`, hold data. */
const HOLD_SCHEMAS = `items prefixItems additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames not if then else allOf anyOf oneOf`.split(/\s+/);
const HOLD_SCHEMAS_BY_NAME = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

/** The same schema in draft 2020-12. */
export function currentDraft(schema: object): object {
  return rewritten(schema) as object;
}

function rewritten(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(rewritten);
  if (!isPlainObject(schema)) return schema;
  const { $schema, id, ...node } = schema as Node;
  for (const step of [moveBounds, moveRequired, moveTuple, moveDependencies, moveNullable, mendPatterns])
    step(node);
  for (const key of HOLD_SCHEMAS) if (key in node) node[key] = rewritten(node[key]);
  for (const key of HOLD_SCHEMAS_BY_NAME)
    if (key in node)
      node[key] = Object.fromEntries(entriesOf(node[key]).map(([name, inner]) => [name, rewritten(inner)]));
  return node;
}

const entriesOf = (value: unknown): [string, unknown][] =>
  isPlainObject(value) ? Object.entries(value) : [];

/** In draft 4, `exclusiveMinimum: true` qualifies `minimum`. */
function moveBounds(node: Node): void {
  for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
    if (node[exclusive] === true && inclusive in node) {
      node[exclusive] = node[inclusive];
      delete node[inclusive];
    } else if (typeof node[exclusive] === "boolean") delete node[exclusive];
  }
}

/** In draft 3, a property says `required: true` of itself. */
function moveRequired(node: Node): void {
  if (!Array.isArray(node.required)) delete node.required;
  const marked = entriesOf(node.properties).filter(([, inner]) => (inner as Node)?.required === true);
  if (marked.length)
    node.required = [...new Set([...((node.required as string[]) ?? []), ...marked.map(([name]) => name)])];
}

function moveTuple(node: Node): void {
  if (typeof node.$ref === "string")
    node.$ref = node.$ref.replace(/\/items(?=\/\d+(?:\/|$))/g, "/prefixItems");
  if (!Array.isArray(node.items)) return;
  node.prefixItems = node.items;
  delete node.items;
  if ("additionalItems" in node) node.items = node.additionalItems;
  delete node.additionalItems;
}

function moveDependencies(node: Node): void {
  for (const [name, needed] of entriesOf(node.dependencies)) {
    const key = Array.isArray(needed) ? "dependentRequired" : "dependentSchemas";
    node[key] = { ...(node[key] as Node), [name]: needed };
  }
  delete node.dependencies;
}

/** Servers that are made from OpenAPI 3.0 say `nullable: true`. */
function moveNullable(node: Node): void {
  if (node.nullable === true && node.type) node.type = [...new Set([node.type, "null"].flat())];
  delete node.nullable;
}

/** A pattern that JavaScript cannot read is left for the server to check, and the model is told of it. */
function mendPatterns(node: Node): void {
  const describe = (rule: string) => {
    node.description = [node.description, rule].filter(Boolean).join(" ");
  };
  if (typeof node.pattern === "string") {
    const strict = strictPattern(node.pattern);
    if (strict === undefined) {
      describe(`It must match ${node.pattern}`);
      delete node.pattern;
    } else node.pattern = strict;
  }
  const written = entriesOf(node.patternProperties);
  if (!written.length) return;
  const mended = written.map(([pattern, inner]) => [strictPattern(pattern), inner]);
  node.patternProperties = Object.fromEntries(mended.filter(([pattern]) => pattern !== undefined));
  if (mended.every(([pattern]) => pattern !== undefined)) return;
  describe(`Its keys may match ${written.map(([pattern]) => pattern).join(" or ")}`);
  delete node.additionalProperties;
  delete node.unevaluatedProperties;
}

/** The u flag forbids a needless escape, such as `\-` or `\_`. The character's code means the same anywhere. */
function strictPattern(pattern: string): string | undefined {
  const withCodes = pattern.replace(/\\(.)/gs, (whole, character: string) =>
    /[ !"#%&',:;<=>@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : whole,
  );
  return [pattern, withCodes].find(compiles);
}

function compiles(pattern: string): boolean {
  try {
    return !!new RegExp(pattern, "u");
  } catch {
    return false;
  }
}
