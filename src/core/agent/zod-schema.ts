// Only zod 4.2 and later can describe itself. Zod 3, early zod 4 and zod/mini are read here from their
// definitions, since importing a converter would put zod into the bundle of every agent.
import type { JsonObject } from "../json.js";
import { BIG_INTEGER, DATE } from "./typed-values.js";

/** The parts of a zod schema that we read. Zod 4 has `_zod`, and zod 3 has `_def`. */
export interface ZodNode {
  _zod?: { def: Definition; optin?: string };
  _def?: Definition;
  description?: string;
  isOptional?(): boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: a definition has other fields for each type and version
type Definition = Record<string, any>;
type Described = Record<string, unknown>;

const FORMATS: Record<string, string> = {
  email: "email",
  url: "uri",
  uuid: "uuid",
  datetime: "date-time",
  date: "date",
};
/** The field in which each kind of wrapper has the schema of its input. */
const WRAPPED = ["innerType", "schema", "in"];

/** For zod's own converter, which refuses what JSON has no type for. */
export const ZOD_OPTIONS = {
  unrepresentable: "any",
  override({ zodSchema, jsonSchema }: { zodSchema: Required<ZodNode>; jsonSchema: Described }): void {
    const { type } = zodSchema._zod.def;
    if (["map", "set", "symbol", "function", "file"].includes(type)) throw unwritable(type);
    if (type === "date" || type === "bigint") Object.assign(jsonSchema, type === "date" ? DATE : BIG_INTEGER);
  },
};

const unwritable = (type: string) => new Error(`a model cannot write a ${type}`);

/** What a zod schema accepts, as JSON Schema. A check that has no keyword here still validates. */
export function describeZod(root: ZodNode): JsonObject {
  const open: ZodNode[] = [];
  const names = new Map<unknown, string>();
  const definitions: Described = {};

  function describe(node: ZodNode): Described {
    // A schema that holds itself is named, and referred to.
    if (open.includes(node) && !names.has(node)) names.set(node, `type${names.size + 1}`);
    if (!names.has(node)) {
      if (open.push(node) > 100) throw new Error("it holds new copies of itself without end");
      const described = { ...describeType(node, describe), ...descriptionOf(node) };
      open.pop();
      if (!names.has(node)) return described;
      definitions[names.get(node) as string] = described;
    }
    return { $ref: `#/definitions/${names.get(node)}` };
  }
  const described = describe(root);
  return (
    names.size ? { ...(definitions[names.get(root) ?? ""] ?? described), definitions } : described
  ) as JsonObject;
}

function descriptionOf(node: ZodNode): Described {
  type Registry = { get(node: ZodNode): { description?: string } | undefined };
  const registry = (globalThis as { __zod_globalRegistry?: Registry }).__zod_globalRegistry;
  const description = node.description ?? (node._zod && registry?.get(node)?.description);
  return description ? { description } : {};
}

function describeType(node: ZodNode, describe: (node: ZodNode) => Described): Described {
  const def = (node._zod?.def ?? node._def) as Definition;
  const type: string = node._zod ? def.type : def.typeName.slice("Zod".length).toLowerCase();
  const called = (value: unknown) => (typeof value === "function" ? value() : value);
  switch (type) {
    case "string":
    case "number":
    case "boolean":
    case "null":
      return { type, ...constraintsOf(node, type) };
    case "template_literal":
      return { type: "string" };
    case "date":
      return DATE;
    case "bigint":
      return BIG_INTEGER;
    case "any":
    case "unknown":
    case "custom":
    case "transform":
      return {};
    case "literal":
      return describeValues(def.values ?? [def.value]);
    case "enum":
    case "nativeenum": {
      const entries = def.entries ?? def.values;
      // A TypeScript enum of numbers also maps each number back to its name.
      return describeValues(
        Object.values(entries).filter(
          (value) => typeof entries[value as string] !== "number" || Array.isArray(entries),
        ),
      );
    }
    case "array":
      return { type, items: describe(def.element ?? def.type), ...constraintsOf(node, type) };
    case "tuple":
      return { type: "array", items: def.items.map(describe), minItems: def.items.length };
    case "record":
      return { type: "object", additionalProperties: describe(def.valueType) };
    case "object": {
      const fields = Object.entries<ZodNode>(called(def.shape));
      const isRequired = (field: ZodNode) => (field._zod ? !field._zod.optin : !field.isOptional?.());
      const isStrict = def.unknownKeys === "strict" || def.catchall?._zod?.def.type === "never";
      return {
        type,
        properties: Object.fromEntries(fields.map(([name, field]) => [name, describe(field)])),
        required: fields.flatMap(([name, field]) => (isRequired(field) ? name : [])),
        additionalProperties: isStrict ? false : undefined,
      };
    }
    case "union":
    case "discriminatedunion":
      return { anyOf: def.options.map(describe) };
    case "intersection":
      return { allOf: [def.left, def.right].map(describe) };
    case "nullable":
      return { anyOf: [describe(def.innerType), { type: "null" }] };
    case "lazy":
      return describe(def.getter());
    case "branded":
      return describe(def.type);
    case "default": {
      // One that is made anew each time, such as an id, would change the prompt.
      const [first, second] = [0, 1].map(() =>
        JSON.stringify(called(def.defaultValue), (_, item) => (typeof item === "bigint" ? `${item}` : item)),
      );
      const inner = describe(def.innerType);
      return first && first === second && inner.format !== DATE.format
        ? { ...inner, default: JSON.parse(first) }
        : inner;
    }
  }
  const inner = WRAPPED.map((field) => def[field]).find(Boolean);
  if (!inner) throw unwritable(type);
  // What zod 4 preprocesses is described by the schema that comes after.
  return describe(inner._zod?.def.type === "transform" ? def.out : inner);
}

function describeValues(values: unknown[]): Described {
  const types = [...new Set(values.map((value) => (value === null ? "null" : typeof value)))];
  return {
    type: types.length === 1 ? types[0] : undefined,
    ...(values.length === 1 ? { const: values[0] } : { enum: values }),
  };
}

function constraintsOf({ _zod, _def }: ZodNode, type: string): Described {
  const [least, most] = { string: ["minLength", "maxLength"], array: ["minItems", "maxItems"] }[type] ?? [
    "minimum",
    "maximum",
  ];
  const described: Described = {};
  const bound = (name: string | undefined, value: unknown, isExclusive?: boolean) => {
    const exclusive = name === "minimum" ? "exclusiveMinimum" : "exclusiveMaximum";
    if (typeof value === "number") described[isExclusive ? exclusive : (name as string)] = value;
  };
  // Zod 4 has a format in the definition itself, and zod 3 the bounds of a list.
  const def = (_zod?.def ?? _def) as Definition;
  bound(least, (def.minLength ?? def.exactLength)?.value);
  bound(most, (def.maxLength ?? def.exactLength)?.value);
  for (const given of [...(_zod ? [def] : []), ...(def.checks ?? [])]) {
    const check: Definition = given._zod?.def ?? given;
    const kind: string = check.format ?? check.kind ?? check.check ?? "";
    const value = check.value ?? check.minimum ?? check.maximum ?? check.length;
    if (/^(min|greater_than|length)/.test(kind)) bound(least, value, check.inclusive === false);
    if (/^(max|less_than|length)/.test(kind)) bound(most, value, check.inclusive === false);
    if (/^(safe|u)?int/.test(kind)) described.type = "integer";
    if (kind === "regex") described.pattern = (check.regex ?? check.pattern).source;
    if (FORMATS[kind]) described.format = FORMATS[kind];
  }
  return described;
}
