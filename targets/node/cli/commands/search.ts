import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { secretLimits, withoutSecrets } from "../../../../src/core/agent/secret-files.js";
import { VictorError } from "../../../../src/core/errors.js";
import { documentsIn } from "../../../../src/tools/files/documents.js";
import { makeDataFolder } from "../../data-folder.js";
import type { SearchIndex, SearchQuery } from "../../embeddings.js";
import { localFiles } from "../../files.js";
import { wantsEmbedder } from "../choose-embedder.js";
import { withStore } from "../data.js";
import { EXIT, usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { indexDatabase, openFolderIndex } from "../folder-index.js";
import { progressBar } from "../progress.js";
import { stopSignal } from "../signals.js";
import { commandLine } from "../summary.js";
import { note, oneLine, print, printJson } from "../terminal.js";
import { secretFilesOf } from "../toolbox.js";

type Place = { document: string; line: number };

export const index: Command = {
  summary: "Index a folder's text files for search. Only what changed is read again",
  operands: ["[folder]"],
  flags: ["embedder", "json"],
  async run([folder = "."], flags) {
    const { files } = withoutSecrets({ files: localFiles(folder) }, secretFilesOf({ folder }));
    if (!existsSync(folder) || (await files.stat("."))?.kind !== "directory")
      throw usageError(`"${folder}" is not a folder.`);

    await makeDataFolder(folder);
    const { documents, total, skipped } = await documentsIn(files, stopSignal());
    const bar = progressBar();
    const report = await withIndex(folder, flags, (index) =>
      index.sync(documents, {
        signal: stopSignal(),
        onProgress: ({ done }) => bar("Indexing", done + skipped.length, total, `${total} files`),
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
    const mode = (flags.mode?.toLowerCase() ??
      (wantsEmbedder(flags) ? "hybrid" : "keyword")) as SearchQuery["mode"];
    if (!/^[1-9]\d*$/.test(limit))
      throw usageError(`--limit must be a whole number above 0, not "${limit}".`);
    if (!existsSync(indexDatabase(folder))) {
      const advice = `Run \`${commandLine("index", folder)}\`, or name an indexed one with --folder.`;
      throw new VictorError("index_not_found", `${resolve(folder)} has no index. ${advice}`);
    }
    const { isHidden } = secretLimits(secretFilesOf({ folder }));
    const hits = await withIndex(folder, flags, async (index) => {
      // The file may have been indexed before it counted as credentials.
      const secrets = (await index.list()).filter(({ metadata }) => isHidden((metadata as Place).document));
      if (secrets.length) await index.remove(secrets.map(({ id }) => id));
      return index.search({ text: words.join(" "), k: Number(limit), mode, signal: stopSignal() });
    });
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

function withIndex<T>(folder: string, flags: Flags, work: (index: SearchIndex) => Promise<T>): Promise<T> {
  return withStore(indexDatabase(folder), async (store) => work(await openFolderIndex(folder, flags, store)));
}
