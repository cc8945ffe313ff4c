import ignore from "ignore";
import { remark } from "../../core/agent/remark.js";
import type { Files } from "../../core/ports/files.js";
import type { Bench } from "../kit.js";
import { type Existing, find } from "./find.js";
import { MAX_FILE_MB, readText } from "./text-file.js";
import { walk } from "./walk.js";

export interface TextFile extends Existing {
  text: string;
}

/** The file at `path`, or each text file under it that git would not ignore and that fits the .gitignore-style `glob`. */
export async function* textFilesIn(
  { files, ctx }: Bench,
  path: string,
  glob?: string,
): AsyncGenerator<TextFile> {
  const start = await find(files, path);
  if (start.kind === "file") return yield { ...start, text: await readText(files, start) };
  const wanted = glob ? ignore({ allowRelativePaths: true }).add(glob) : undefined;
  for await (const found of walk(files, start.path, ctx.signal)) {
    if (found.kind !== "file" || found.link || wanted?.ignores(found.path) === false) continue;
    ctx.signal.throwIfAborted();
    try {
      const file = await find(files, found.path);
      yield { ...file, text: await readText(files, file) };
    } catch (error) {
      if ((error as { code?: string }).code !== "not_text")
        remark(ctx, { pruned: `Files that are unreadable or over ${MAX_FILE_MB} MB were skipped.` });
    }
  }
}

/** The file at `path`, or each file under it that git would not ignore, the shallowest first. Links are left out. */
export async function* pathsIn(files: Files, path = ".", signal?: AbortSignal): AsyncGenerator<string> {
  const start = await find(files, path);
  if (start.kind === "file") return yield start.path;
  for await (const found of walk(files, start.path, signal))
    if (found.kind === "file" && !found.link) yield found.path;
}
