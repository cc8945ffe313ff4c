// The keys and values that a file's schema allows at the cursor.
import { isMap, isSeq, type Pair, parseDocument, visit, type YAMLMap } from "yaml";
import { getOwn } from "../../../src/core/json.js";

export interface Schema {
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  const?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  type?: string;
}

/** Stands in for the word at the cursor, so that the text parses and the place can be found. */
const MARK = "victor__cursor";
/** The keys whose values are the ids of nodes or members. */
const NAMES_AN_ID = /^(?:next|branches|parallel_nodes|start_node|start|reports_to|routes)$/;

export function completionsAt(
  root: Schema,
  text: string,
  offset: number,
): { label: string; isKey: boolean }[] {
  const [before, after] = [
    text.slice(0, offset).replace(/[\w$]{0,100}$/, ""),
    text.slice(offset).replace(/^\w*/, ""),
  ];
  const startsLine = /^[\s-]*$/.test(before.slice(before.lastIndexOf("\n") + 1));
  const document = parseDocument(
    `${before}${MARK}${startsLine && !after.startsWith(":") ? ": " : ""}${after}`,
    {
      uniqueKeys: false,
    },
  );
  let trail: readonly unknown[] = [];
  visit(document, {
    Scalar(_, node, path) {
      if (node.value === MARK) trail = path;
    },
  });

  let schemas = [root];
  let owner: YAMLMap | undefined;
  const keys: string[] = [];
  for (const [at, node] of trail.entries()) {
    if (isSeq(node)) schemas = optionsOf(root, schemas).flatMap(({ items }) => items ?? []);
    if (!isMap(node)) continue;
    if (node.has("nodes") || node.has("members")) owner = node;
    const key = `${(trail[at + 1] as Pair).key}`;
    const options = optionsOf(root, schemas).filter((option) => key === "type" || fits(option, node));
    if (key === MARK) {
      const names = new Set(options.flatMap(({ properties = {} }) => Object.keys(properties)));
      if (names.size)
        return [...names].filter((name) => !node.has(name)).map((label) => ({ label, isKey: true }));
      break; // It is an item of a list of names.
    }
    keys.push(key);
    schemas = options.flatMap(({ properties = {}, additionalProperties: other }) => {
      return getOwn(properties, key) ?? (typeof other === "object" ? other : []);
    });
  }
  const values = optionsOf(root, schemas).flatMap((own) =>
    own.type === "boolean" ? [true, false] : (own.enum ?? own.examples ?? own.const ?? []),
  );
  const namesAnId = NAMES_AN_ID.test(keys.at(-1) ?? "") || /^(?:branches|routes)$/.test(keys.at(-2) ?? "");
  const labels = [...values, ...(namesAnId ? idsIn(owner) : [])].map(String);
  return trail.length ? [...new Set(labels)].map((label) => ({ label, isKey: false })) : [];
}

function optionsOf(root: Schema, schemas: Schema[]): Schema[] {
  return schemas.flatMap((schema) => {
    const steps = schema.$ref?.split("/").slice(1);
    const named = steps?.reduce((outer, step) => (outer as Record<string, Schema>)[step] as Schema, root);
    const inner = named ? [named] : (schema.anyOf ?? schema.oneOf);
    return inner ? optionsOf(root, inner) : schema;
  });
}

/** Each type of node has keys of its own. */
function fits({ properties, required = [] }: Schema, map: YAMLMap): boolean {
  const [types, written] = [properties?.type?.enum ?? [properties?.type?.const], map.get("type")];
  if (types[0] === undefined) return true;
  return written ? types.includes(written) : !required.includes("type");
}

function idsIn(owner: YAMLMap | undefined): unknown[] {
  const list = owner?.get("nodes") ?? owner?.get("members");
  return isSeq(list) ? list.items.flatMap((item) => (isMap(item) && item.get("id")) || []) : [];
}
