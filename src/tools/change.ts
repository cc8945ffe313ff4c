import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { VictorError } from "../core/errors.js";
import type { Files } from "../core/ports/files.js";

/** A write to git's folder can run code through a hook, and one to ours can forge an approval. */
const PROTECTED = [".git", ".victor"];
/** Finding the shortest diff is quadratic in the lines that differ. */
const MAX_DIFF_LINES = 2000;

/** What a call would do to one file. Its preview and its execution both start from this. */
export interface Change {
  path: string;
  /** Absent for a new file. */
  before?: string;
  after: string;
}

/** The resolved path, unless it is in a protected folder under any spelling or by any link. */
export async function writablePath(files: Files, path: string): Promise<string> {
  const resolved = await files.resolve(path);
  // Some file systems ignore case, and dots and spaces at the end of a name.
  const names = `${path}/${resolved}`.split(/[/\\]/).map((name) => name.toLowerCase().replace(/[. ]+$/, ""));
  for (const folder of PROTECTED) {
    const target = await files.resolve(folder).catch(() => folder);
    if (names.includes(folder) || `${resolved}/`.startsWith(`${target}/`)) {
      throw new VictorError("protected_path", `"${path}" is part of ${folder}, which tools may not change.`);
    }
  }
  return resolved;
}

export function diffOf({ path, before, after }: Change): string {
  const [from, to] = [before === undefined ? "/dev/null" : `a/${path}`, `b/${path}`];
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, maxEditLength: MAX_DIFF_LINES };
  const patch = createTwoFilesPatch(from, to, before ?? "", after, undefined, undefined, options);
  if (patch) return patch;
  const [removed, added] = [signed("-", before ?? ""), signed("+", after)];
  const range = ({ length }: string[]) => `${Math.min(length, 1)},${length}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(removed)} +${range(added)} @@\n${removed.join("")}${added.join("")}`;
}

function signed(sign: string, text: string): string[] {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`));
}
