import ignore, { type Ignore } from "ignore";
import type { DirectoryEntry, Files } from "../../core/ports/files.js";
import { textIfAny } from "./text-file.js";

const SKIPPED = new Set([".git", ".victor", "node_modules"]);

export interface Found extends DirectoryEntry {
  path: string;
}

/** The patterns of one .gitignore, for the paths that begin with `prefix`. The deepest file comes first. */
type Rules = readonly { prefix: string; patterns: Ignore }[];

/**
 * Everything under `folder`, which is a resolved path, level by level. It leaves out what git would, and
 * does not follow links to folders. A folder that is asked for by name is walked even if it is ignored.
 */
export async function* walk(files: Files, folder: string, signal?: AbortSignal): AsyncGenerator<Found> {
  const queue = [{ folder, inherited: await rulesAbove(files, folder) }];
  for (const next of queue) {
    signal?.throwIfAborted();
    const entries = await files.list(next.folder).catch((error) => {
      if (next.folder === folder) throw error;
      return []; // one folder that cannot be read should not hide the others
    });
    const prefix = next.folder === "." ? "" : `${next.folder}/`;
    const hasRules = entries.some(({ name }) => name === ".gitignore");
    const rules = hasRules ? await withRulesOf(files, prefix, next.inherited) : next.inherited;

    for (const entry of entries) {
      const found = { ...entry, path: prefix + entry.name };
      if (SKIPPED.has(entry.name) || isIgnored(labelOf(found), rules)) continue;
      yield found;
      if (entry.kind === "directory" && !entry.link) queue.push({ folder: found.path, inherited: rules });
    }
  }
}

/** The path, with a slash after a folder. */
export function labelOf({ path, kind }: Found): string {
  return kind === "directory" ? `${path}/` : path;
}

async function rulesAbove(files: Files, folder: string): Promise<Rules> {
  let rules: Rules = [];
  let prefix = "";
  for (const name of folder === "." ? [] : folder.split("/")) {
    rules = await withRulesOf(files, prefix, rules);
    prefix += `${name}/`;
    if (isIgnored(prefix, rules)) rules = [];
  }
  return rules;
}

async function withRulesOf(files: Files, prefix: string, inherited: Rules): Promise<Rules> {
  const bytes = await files.read(`${prefix}.gitignore`).catch(() => undefined);
  const text = bytes && textIfAny(bytes);
  if (!text) return inherited;
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
  return [{ prefix, patterns }, ...inherited];
}

function isIgnored(label: string, rules: Rules): boolean {
  for (const { prefix, patterns } of rules) {
    const { ignored, unignored } = patterns.test(label.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
