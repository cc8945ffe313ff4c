import { VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import type { Existing } from "./find.js";

export const MAX_FILE_MB = 16;

export const BOM = "\ufeff";

export async function readBytes(files: Files, { path, kind, size }: Existing): Promise<Uint8Array> {
  if (kind !== "file") throw new VictorError("not_a_file", `"${path}" is a folder. Use list_files.`);
  if (size <= MAX_FILE_MB * 1e6) return files.read(path);
  const megabytes = Math.ceil(size / 1e6);
  throw new VictorError(
    "file_too_large",
    `"${path}" has ${megabytes} MB, and the limit is ${MAX_FILE_MB} MB.`,
  );
}

/**
 * A file's text, without its byte-order mark. With `exact` the mark stays, and bytes that are not UTF-8
 * are refused, because writing the text back would change them.
 */
export async function readText(files: Files, file: Existing, exact = false): Promise<string> {
  return decoded(await readBytes(files, file), file, exact);
}

/** As `readText`, for bytes that were read already. */
export function decoded(bytes: Uint8Array, { path, size }: Existing, exact = false): string {
  const notText = (what: string) => new VictorError("not_text", `"${path}" (${size} bytes) is ${what}.`);
  if (bytes.includes(0)) throw notText("binary or UTF-16, not UTF-8 text");
  try {
    return new TextDecoder("utf-8", { fatal: exact, ignoreBOM: exact }).decode(bytes);
  } catch {
    throw notText("not UTF-8, so changing it would damage it");
  }
}

/** What to say of a file that could not be read, when going through many. Nothing for a binary one. */
export function whySkipped(error: unknown): string | undefined {
  const { code } = error as VictorError;
  if (code === "secret_file") return "Files that may hold credentials were skipped.";
  return code === "not_text"
    ? undefined
    : `Files that are unreadable or over ${MAX_FILE_MB} MB were skipped.`;
}

export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  if (!lines.at(-1)) lines.pop();
  return lines;
}

export function withLineEnding(text: string, ending: string): string {
  return text.replace(/\r\n?|\n/g, ending);
}

/** How the first line of `text` ends, if it does. */
export function lineEndingOf(text: string): string | undefined {
  return /\r\n?|\n/.exec(text)?.[0];
}

/** `text` with the line endings and byte-order mark of `old`. A model is shown neither, so it cannot mean to change them. */
export function styledAs(old: string, text: string): string {
  const ending = lineEndingOf(old);
  const styled = ending ? withLineEnding(text, ending) : text;
  return old.startsWith(BOM) && !styled.startsWith(BOM) ? BOM + styled : styled;
}

/** The text of a file that need not be there. */
export async function textAt(files: Files, path: string): Promise<string | undefined> {
  const info = await files.stat(path);
  return info && readText(files, { ...info, path });
}
