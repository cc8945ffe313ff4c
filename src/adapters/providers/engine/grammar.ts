import { followReference } from "../../../core/agent/references.js";
import { isPlainObject, type JsonObject } from "../../../core/json.js";
import { LONGEST_REPETITION } from "../local/adapt-schema.js";
import { literal } from "./grammar-state.js";

/** They need a rule `char`, for one character of a string. */
export const JSON_RULES = String.raw`
value ::= object | array | string | number | boolean | null
object ::= "{" gap ( string ": " value ( "," gap string ": " value )* gap )? "}"
array ::= "[" gap ( value ( "," gap value )* gap )? "]"
string ::= "\"" char* "\""
number ::= integer ( "." [0-9]{1,40} )? ( [eE] [-+]? [0-9]{1,3} )?
integer ::= "-"? ( "0" | [1-9] [0-9]{0,39} )
boolean ::= "true" | "false"
null ::= "null"
gap ::= ( " " | "\n" [ \t]{0,20} )?
`;

const STRICT_CHAR = String.raw`char ::= [^"\\\x00-\x1f] | "\\" ( ["\\/bfnrt] | "u" [0-9a-fA-F]{4} )`;

/**
 * Writes a JSON Schema as rules of llama.cpp's grammar format, GBNF. They fix the shape: types, keys, enums
 * and lengths. Patterns, formats and ranges are left to validation. The engine's own converter is not used,
 * because it demands every optional property and turns `anyOf` into `null`.
 */
class JsonGrammar {
  readonly #rules: string[] = [];
  readonly #names = new Map<JsonObject, string>();

  constructor(private readonly root: JsonObject) {}

  write(): string {
    const start = this.#rule(this.root);
    const rules = this.#rules.map((body, index) => `r${index} ::= ${body}`);
    return [`root ::= ${start}`, ...rules, STRICT_CHAR, JSON_RULES].join("\n");
  }

  /** The name of the rule for `schema`. */
  #rule(schema: unknown): string {
    if (!isPlainObject(schema)) return "value";
    const known = this.#names.get(schema as JsonObject);
    if (known) return known;
    // Named before it is written, because a schema may refer to itself.
    const index = this.#rules.push("") - 1;
    this.#names.set(schema as JsonObject, `r${index}`);
    this.#rules[index] = this.#choices(schema as JsonObject).join(" | ") || "value";
    return `r${index}`;
  }

  #choices(schema: JsonObject): string[] {
    if (typeof schema.$ref === "string") return [this.#rule(followReference(schema.$ref, this.root))];
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) return values.map((value) => literal(JSON.stringify(value)));
    const choices = schema.anyOf ?? schema.oneOf;
    if (Array.isArray(choices) && !schema.properties) return choices.map((choice) => this.#rule(choice));

    return [schema.type ?? (schema.properties ? "object" : [])].flat().map((type) => {
      if (type === "object") return this.#object(schema);
      if (type === "array") return this.#array(schema);
      if (type === "string") return `"\\"" char${times(schema.minLength, schema.maxLength)} "\\""`;
      return ["number", "integer", "boolean", "null"].includes(type as string) ? (type as string) : "value";
    });
  }

  #object(schema: JsonObject): string {
    const properties = Object.entries(schema.properties ?? {});
    if (!properties.length && schema.additionalProperties !== false) {
      const entry = `string ": " ${this.#rule(schema.additionalProperties)}`;
      return `"{" gap ( ${entry} ( "," gap ${entry} )* gap )? "}"`;
    }
    const required = Array.isArray(schema.required) ? schema.required : [];
    // From the last property back: `opening` is how the rest may begin, and `rest` how it may go on.
    let opening = '""';
    let rest = '""';
    for (const [key, property] of properties.toReversed()) {
      const entry = `${literal(`${JSON.stringify(key)}: `)} ${this.#rule(property)}`;
      const isRequired = required.includes(key);
      opening = this.#add(`${entry} ${rest}${isRequired ? "" : ` | ${opening}`}`);
      rest = this.#add(`( "," gap ${entry} )${isRequired ? "" : "?"} ${rest}`);
    }
    return `"{" gap ${opening} gap "}"`;
  }

  #array({ prefixItems, items, minItems, maxItems }: JsonObject): string {
    const tuple = prefixItems ?? items;
    if (Array.isArray(tuple)) {
      return `"[" gap ${tuple.map((item) => this.#rule(item)).join(' "," gap ')} gap "]"`;
    }
    if (maxItems === 0) return '"[]"';
    const item = this.#rule(items);
    const more = times(Number(minItems) - 1, Number(maxItems) - 1);
    return `"[" gap ( ${item} ( "," gap ${item} )${more} gap )${minItems ? "" : "?"} "]"`;
  }

  #add(body: string): string {
    return `r${this.#rules.push(body) - 1}`;
  }
}

function times(min: unknown, max: unknown): string {
  const bound = (count: unknown) =>
    typeof count === "number" && count >= 0 && count <= LONGEST_REPETITION ? count : "";
  return `{${bound(min) || 0},${bound(max)}}`;
}

export function outputGrammar(schema: JsonObject): string {
  return new JsonGrammar(schema).write();
}
