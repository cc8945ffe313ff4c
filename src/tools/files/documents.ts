import { VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import { find } from "./find.js";
import { readText } from "./text-file.js";
import { walk } from "./walk.js";

/** Larger files are data or build output, and would take minutes each. */
const MAX_FILE_BYTES = 500_000;
const GENERATED = /(?:^|\/)(?:package-lock\.json|pnpm-lock\.yaml|[^/]*\.(?:lock|map|min\.js|min\.css))$/;

/** The files that are worth indexing. As they are read, `skipped` gets the reason for each that is left out. */
export async function documentsIn(files: Files, signal: AbortSignal) {
  const paths: string[] = [];
  for await (const { path, kind } of walk(files, ".", signal))
    if (kind === "file" && !GENERATED.test(path)) paths.push(path);

  const skipped: string[] = [];
  async function* read() {
    for (const path of paths) {
      try {
        const file = await find(files, path);
        if (file.size > MAX_FILE_BYTES) skipped.push(`"${path}" has over ${MAX_FILE_BYTES / 1000} kB.`);
        else if (/\.pdf$/i.test(path)) skipped.push(`"${path}" is a PDF, which the rag vertical reads.`);
        else yield { id: path, text: await readText(files, file) };
      } catch (error) {
        if (!(error instanceof VictorError)) throw error;
        skipped.push(error.message);
      }
    }
  }
  return { documents: read(), total: paths.length, skipped };
}
