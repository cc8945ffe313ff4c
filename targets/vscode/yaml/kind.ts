// Tells our files from the other YAML of a project, also while they have mistakes.
import { isMap, isSeq, parseDocument, type YAMLMap } from "yaml";
import { mendedYaml } from "../../../src/core/yaml/pasted.js";

export type Kind = "workflow" | "team";

/** Our own parser refuses a longer file. */
const MAX_CHARACTERS = 1_000_000;
const NODE_TYPES = /^(?:agent|compute|handler|condition|parallel|transform|passthrough|hitl|team)$/;

const itemsAt = (map: unknown, key: string) => {
  const list = isMap(map) ? map.get(key) : undefined;
  return isSeq(list) ? list.items.filter(isMap) : [];
};
/** Other tools name a type of node with its package. */
const isForeign = (node: YAMLMap) => /[./]/.test(`${node.get("type")}`);
const valuesOf = (map: unknown) => (isMap(map) ? map.items.map(({ value }) => value) : []);

export function kindOf(file: string, text: string): Kind | undefined {
  const named = /\.(workflow|team)\.ya?ml$/i.exec(file)?.[1];
  if (named) return named.toLowerCase() as Kind;
  if (text.length > MAX_CHARACTERS || !/\b(?:nodes|members)["']?\s*:/.test(text)) return undefined;
  const root = parseDocument(mendedYaml(text), { uniqueKeys: false }).contents;
  if (!isMap(root)) return undefined;

  const hasAny = (map: { has(key: string): boolean }, keys: string) =>
    keys.split(" ").some((key) => map.has(key));
  const isOwnMember = itemsAt(root, "members").some(
    (member) => member.has("id") && hasAny(member, "goal team_role backstory"),
  );
  if (
    isOwnMember ||
    (root.has("members") && /^[a-z]/i.test(`${root.get("formation") ?? root.get("team_formation") ?? ""}`))
  )
    return "team";

  const isListed = valuesOf(root.get("workflows")).some(
    (entry) => isMap(entry) && entry.has("nodes") && !itemsAt(entry, "nodes").some(isForeign),
  );
  const isOwnNode = valuesOf(root)
    .flatMap((entry) => itemsAt(entry, "nodes"))
    .some((node) => node.has("id") && (node.has("goal") || NODE_TYPES.test(`${node.get("type")}`)));
  return isListed || isOwnNode ? "workflow" : undefined;
}
