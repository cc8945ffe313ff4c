// Sets a key in JSON, YAML, TOML or INI by its lines, so that the rest of the file keeps its form and its comments.
import type { Json } from "../../core/json.js";
import { withCommas } from "./merge.js";
import { blockEnd, headingAt, indentOf, isComment, nameDefinedBy } from "./structure.js";

export const isKeyed = (path: string) => /\.(?:json|ya?ml|toml|ini|cfg)$/.test(path);

/** The lines that open a group of keys. */
export function sectionsIn(path: string, lines: readonly string[]): { name: string; at: number }[] {
  return lines.flatMap((text, at) => {
    const name = headingAt(path, lines, at) ?? (/[:{]\s*$/.test(text) ? nameDefinedBy(text) : undefined);
    return name ? { name, at } : [];
  });
}

/** The lines with the key set in the section that opens at `section`, or at the top level. Nothing if the key has a block, or its section is on one line. */
export function withKey(
  path: string,
  lines: readonly string[],
  section: number | undefined,
  key: string,
  value: Json,
): string[] | undefined {
  const isJson = path.endsWith(".json");
  const [from, to] = rangeOf(path, lines, section);
  if (to < from) return undefined;
  const own = lines.slice(from, to);
  const isNested = isJson || (section !== undefined && /\.ya?ml$/.test(path));
  const sibling =
    own.find((text) => text.trim() && !isComment(text)) ??
    (isNested ? `  ${lines[section ?? -1] ?? ""}` : "");
  const indent = sibling.slice(0, indentOf(sibling));
  const line = indent + entryOf(path, key, value);
  const same = own.findIndex((text) => indentOf(text) === indent.length && keyOf(text) === key);
  if (same >= 0 && blockEnd(lines, from + same) > from + same + 1) return undefined;
  const at = from + (same < 0 ? own.findLastIndex((text) => text.trim()) + 1 : same);
  const changed = lines.toSpliced(at, same < 0 ? 0 : 1, line);
  return isJson ? withCommas(changed, at, at) : changed;
}

const keyOf = (text: string) => /^\s*["']?([^"':=]+?)["']?\s*[:=]/.exec(text)?.[1] ?? nameDefinedBy(text);

/** The first line of a section's keys, and the line after its last. */
function rangeOf(path: string, lines: readonly string[], section: number | undefined): [number, number] {
  if (path.endsWith(".json")) {
    const start = section ?? lines.findIndex((text) => text.trim());
    return [start + 1, blockEnd(lines, start) - 1];
  }
  const from = (section ?? -1) + 1;
  if (/\.ya?ml$/.test(path)) return [from, section === undefined ? lines.length : blockEnd(lines, section)];
  const next = lines.findIndex((_, at) => at >= from && headingAt(path, lines, at));
  return [from, next < 0 ? lines.length : next];
}

function entryOf(path: string, key: string, value: Json): string {
  if (path.endsWith(".json")) return `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
  if (/\.ya?ml$/.test(path))
    return `${key}: ${/^(?!(?:true|false|null)$)[a-z][\w./-]*$/i.test(`${value}`) ? value : JSON.stringify(value)}`;
  return `${key} = ${path.endsWith(".toml") ? JSON.stringify(value) : value}`;
}
