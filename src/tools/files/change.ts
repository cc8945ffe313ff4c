import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { messageOf, VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import { fingerprintOf } from "./history.js";
import { textIfAny } from "./text-file.js";

/** A write to git's folder can run code through a hook, and one to ours can forge an approval. */
const PROTECTED = [".git", ".victor"];
/** Finding the shortest diff is quadratic in the lines that differ. */
const MAX_DIFF_LINES = 2000;

export type Content = string | Uint8Array;

/** What a call would do to one file. Its preview and its execution both start from this. */
export interface Change {
  path: string;
  /** Absent for a new file. */
  before?: Content;
  /** Absent for a file that is deleted. */
  after?: Content;
  mode?: number;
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

/** Whether a path rule keeps this file as it is. For a change that a program makes, and not the port. */
export async function isFixed(files: Files, path: string): Promise<boolean> {
  try {
    // No folder can be made where a file is, and a rule refuses before that is found out.
    if ((await files.stat(path))?.kind === "file") await files.makeDirectory(path);
    return false;
  } catch (error) {
    return (error as VictorError).code === "protected_path";
  }
}

/** A file's bytes, or nothing if it is not there. */
export async function contentAt(files: Files, path: string): Promise<Uint8Array | undefined> {
  return (await files.stat(path)) && files.read(path);
}

const isRefusal = (error: unknown) => ["protected_path", "secret_file"].includes((error as VictorError).code);

/** Makes all of the changes or, if one fails, takes back those before it. */
export async function applyChanges(files: Files, changes: readonly Change[]): Promise<void> {
  const put = ({ path, mode }: Change, content: Content | undefined) =>
    content === undefined ? files.remove(path) : files.write(path, content, { mode });
  const made: Change[] = [];
  try {
    for (const change of changes) {
      made.unshift(change);
      await put(change, change.after);
    }
  } catch (cause) {
    // A write that failed may have been made all the same, as when a store's answer is lost.
    const { path, before } = made[0] as Change;
    const isAsBefore = async () =>
      (await fingerprintOf(await contentAt(files, path))) === (await fingerprintOf(before));
    if (isRefusal(cause) || (await isAsBefore().catch(() => false))) made.shift();
    const stuck: string[] = [];
    for (const change of made) await put(change, change.before).catch(() => stuck.push(change.path));
    const state = stuck.length ? `These may stay changed: ${stuck.join(", ")}.` : "Nothing was changed.";
    throw new VictorError((cause as VictorError).code ?? "file_failed", `${messageOf(cause)} ${state}`, {
      cause,
    });
  }
}

export function diffOf({ path, before, after }: Change): string {
  const from = before === undefined ? "/dev/null" : `a/${path}`;
  const to = after === undefined ? "/dev/null" : `b/${path}`;
  const [old, next] = [asText(before), asText(after)];
  if (old === undefined || next === undefined) return `--- ${from}\n+++ ${to}\nA binary file.\n`;

  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, maxEditLength: MAX_DIFF_LINES };
  const patch = createTwoFilesPatch(from, to, old, next, undefined, undefined, options);
  if (patch) return patch;
  const [removed, added] = [signed("-", old), signed("+", next)];
  const range = ({ length }: string[]) => `${Math.min(length, 1)},${length}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(removed)} +${range(added)} @@\n${removed.join("")}${added.join("")}`;
}

function asText(content: Content = ""): string | undefined {
  return typeof content === "string" ? content : textIfAny(content);
}

function signed(sign: string, text: string): string[] {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`));
}
