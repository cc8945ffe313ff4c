import { messageOf, VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import { type DecodedText, decodeFile, decodeText, encodeFile, encodingNote } from "./encoding.js";
import type { Existing } from "./find.js";

export const MAX_FILE_MB = 16;

const BOM = "\ufeff";

export async function readBytes(files: Files, { path, kind, size }: Existing): Promise<Uint8Array> {
  if (kind !== "file") throw new VictorError("not_a_file", `"${path}" is a folder. Use list_files.`);
  if (size <= MAX_FILE_MB * 1e6) return files.read(path);
  const megabytes = Math.ceil(size / 1e6);
  throw new VictorError(
    "file_too_large",
    `"${path}" has ${megabytes} MB, and the limit is ${MAX_FILE_MB} MB.`,
  );
}

/** A file's text, without its byte-order mark. If its encoding is a guess, `notes` gets a sentence on that. */
export async function readText(files: Files, file: Existing, notes?: Set<string>): Promise<string> {
  return decoded(await readBytes(files, file), file.path, notes).text;
}

/** As `readText`, for bytes that were read already. */
export function decoded(bytes: Uint8Array, path: string, notes?: Set<string>): DecodedText {
  try {
    const file = decodeFile(bytes);
    const note = encodingNote(path, file);
    if (note) notes?.add(note);
    return file;
  } catch (error) {
    throw new VictorError("not_text", `"${path}" (${bytes.length} bytes) is not text. ${messageOf(error)}`);
  }
}

/** For where bytes that are not text are no fault. */
export function textIfAny(bytes: Uint8Array): string | undefined {
  try {
    return decodeText(bytes);
  } catch {
    return undefined;
  }
}

/** The bytes of `text`, saved as `old` was. It throws unless they read back as that text. */
export function savedLike(old: DecodedText, text: string, path: string): Uint8Array {
  const addsMark = text.startsWith(BOM) && !old.text.startsWith(BOM);
  const next = { ...old, text: text.slice(Number(addsMark)), hasMark: old.hasMark || addsMark };
  const bytes = bytesIfAny(next);
  if (bytes && textIfAny(bytes) === next.text) return bytes;
  const lacking = [...new Set(text)].find((letter) => !bytesIfAny({ ...old, text: letter }));
  const cause = lacking
    ? `which cannot hold ${JSON.stringify(lacking)}`
    : "in which the new text would be misread";
  throw new VictorError(
    "cannot_encode",
    `"${path}" is saved as ${old.encoding}, ${cause}. Nothing was changed.`,
  );
}

function bytesIfAny(file: DecodedText): Uint8Array | undefined {
  try {
    return encodeFile(file);
  } catch {
    return undefined;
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

/** The text of a file that need not be there. */
export async function textAt(files: Files, path: string, notes?: Set<string>): Promise<string | undefined> {
  const info = await files.stat(path);
  return info && readText(files, { ...info, path }, notes);
}
