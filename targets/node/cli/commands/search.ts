import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { VictorError } from "../../../../src/core/errors.js";
import type { Files } from "../../../../src/core/ports/files.js";
import { find } from "../../../../src/tools/find.js";
import { readText } from "../../../../src/tools/text-file.js";
import { walk } from "../../../../src/tools/walk.js";
import { openIndex, type SearchIndex, type SearchQuery, type SyncDocument } from "../../embeddings.js";
import { localFiles } from "../../files.js";
import { chooseEmbedder } from "../choose-embedder.js";
import { makeDataFolder, withStore } from "../data.js";
import { EXIT, usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { progressBar } from "../progress.js";
import { stopSignal } from "../signals.js";
import { commandLine } from "../summary.js";
import { note, oneLine, print, printJson } from "../terminal.js";

/** Larger files are data or build output, and would take minutes each. */
const MAX_FILE_BYTES = 500_000;
const GENERATED = /(?:^|\/)(?:package-lock\.json|pnpm-lock\.yaml|[^/]*\.(?:lock|map|min\.js|min\.css))$/;

type Place = { document: string; line: number };

export const index: Command = {
  summary: "Index a folder's text files for search. Only what changed is read again",
  operands: ["[folder]"],
  flags: ["embedder", "json"],
  async run([folder = "."], flags) {
    const files = localFiles(folder);
    if (!existsSync(folder) || (await files.stat("."))?.kind !== "directory")
      throw usageError(`"${folder}" is not a folder.`);
    const paths: string[] = [];
    for await (const { path, kind } of walk(files, ".", stopSignal()))
      if (kind === "file" && !GENERATED.test(path)) paths.push(path);

    await makeDataFolder(folder);
    const skipped: string[] = [];
    const bar = progressBar();
    const report = await withIndex(folder, flags, (index) =>
      index.sync(documentsIn(files, paths, skipped), {
        signal: stopSignal(),
        onProgress: ({ done }) =>
          bar("Indexing", done + skipped.length, paths.length, `${paths.length} files`),
      }),
    );
    if (flags.json) return printJson({ ...report, skipped });
    for (const reason of skipped) note(`Skipped: ${reason}`, "dim");
    const { added, updated, unchanged, removed } = report;
    print(
      `${added} added, ${updated} updated, ${unchanged} unchanged, ${removed} removed, ${skipped.length} skipped`,
    );
    note(
      `Search it with: ${commandLine("search", "your question", ...(folder === "." ? [] : ["--folder", folder]))}`,
    );
  },
};

export const search: Command = {
  summary: "Search an indexed folder, by meaning and by words",
  operands: ["<query...>"],
  flags: ["folder", "limit", "mode", "embedder", "json"],
  async run(words, flags) {
    const { folder = ".", limit = "5" } = flags;
    const mode = (flags.mode?.toLowerCase() ?? "hybrid") as SearchQuery["mode"];
    if (!/^[1-9]\d*$/.test(limit))
      throw usageError(`--limit must be a whole number above 0, not "${limit}".`);
    if (!existsSync(databaseOf(folder))) {
      const advice = `Run \`${commandLine("index", folder)}\`, or name an indexed one with --folder.`;
      throw new VictorError("index_not_found", `${resolve(folder)} has no index. ${advice}`);
    }
    const hits = await withIndex(folder, flags, (index) =>
      index.search({ text: words.join(" "), k: Number(limit), mode, signal: stopSignal() }),
    );
    for (const { score, text = "", metadata } of hits) {
      const { document, line } = metadata as Place;
      const path = join(folder, document);
      if (flags.json) printJson({ path, line, score, text });
      else print(`${oneLine(path, 500)}:${line}\n  ${oneLine(text, 200)}`);
    }
    if (!hits.length) note("Nothing matches.");
    return EXIT.done;
  },
};

const databaseOf = (folder: string) => join(folder, ".victor", "index.db");

function withIndex<T>(
  folder: string,
  flags: Flags,
  work: (index: SearchIndex<Place>) => Promise<T>,
): Promise<T> {
  return withStore(databaseOf(folder), async (store) => {
    const index = await openIndex<Place>({ store, embedder: chooseEmbedder(flags) }).catch((error) => {
      if (error.code !== "embedder_mismatch") throw error;
      // The library's advice names its functions.
      const problem = error.message.slice(0, error.message.lastIndexOf('". ') + 2);
      throw new VictorError(
        error.code,
        `${problem} Name that one with --embedder, or delete ${databaseOf(folder)}.`,
      );
    });
    return work(index);
  });
}

async function* documentsIn(
  files: Files,
  paths: readonly string[],
  skipped: string[],
): AsyncGenerator<SyncDocument<Place>> {
  for (const path of paths) {
    try {
      const file = await find(files, path);
      if (file.size > MAX_FILE_BYTES) skipped.push(`"${path}" has over ${MAX_FILE_BYTES / 1000} kB.`);
      else yield { id: path, text: await readText(files, file) };
    } catch (error) {
      if (!(error instanceof VictorError)) throw error;
      skipped.push(error.message);
    }
  }
}
