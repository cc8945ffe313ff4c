import ignore from "ignore";
import { remark } from "../../core/agent/remark.js";
import type { Files } from "../../core/ports/files.js";
import type { Bench } from "../kit.js";
import type { DecodedText } from "./encoding.js";
import { type Existing, find } from "./find.js";
import { decoded, readBytes, whySkipped } from "./text-file.js";
import { walk } from "./walk.js";

export interface TextFile extends Existing, DecodedText {
  bytes: Uint8Array;
}

async function textFileOf({ files, encodingNotes }: Bench, file: Existing): Promise<TextFile> {
  const bytes = await readBytes(files, file);
  return { ...file, bytes, ...decoded(bytes, file.path, encodingNotes) };
}

/** The file at `path`, or each text file under it that git would not ignore and that fits the .gitignore-style `glob`. */
export async function* textFilesIn(bench: Bench, path: string, glob?: string): AsyncGenerator<TextFile> {
  const { files, ctx } = bench;
  const start = await find(files, path);
  if (start.kind === "file") return yield await textFileOf(bench, start);
  const wanted = glob ? ignore({ allowRelativePaths: true }).add(glob) : undefined;
  for await (const found of walk(files, start.path, ctx.signal)) {
    if (found.kind !== "file" || found.link || wanted?.ignores(found.path) === false) continue;
    ctx.signal.throwIfAborted();
    try {
      yield await textFileOf(bench, await find(files, found.path));
    } catch (error) {
      remark(ctx, { pruned: whySkipped(error) });
    }
  }
}

/**
 * Yields the path of each file under `path` that git would not ignore, the shallowest first. Links are left
 * out. If `path` is a file, it yields only that.
 */
export async function* pathsIn(files: Files, path = ".", signal?: AbortSignal): AsyncGenerator<string> {
  const start = await find(files, path);
  if (start.kind === "file") return yield start.path;
  for await (const found of walk(files, start.path, signal))
    if (found.kind === "file" && !found.link) yield found.path;
}
