import { join } from "node:path";
import { VictorError } from "../../../src/core/errors.js";
import type { Store } from "../../../src/core/ports/store.js";
import { makeDataFolder } from "../data-folder.js";
import { openIndex, type SearchIndex } from "../embeddings.js";
import { openStore } from "../store.js";
import { chooseEmbedder, wantsEmbedder } from "./choose-embedder.js";
import type { Flags } from "./flags.js";

export const indexDatabase = (folder: string) => join(folder, ".victor", "index.db");

/** The index that `victor index` fills. With no `store`, it opens one, which lasts as long as the process. */
export async function openFolderIndex(folder: string, flags: Flags, store?: Store): Promise<SearchIndex> {
  if (!store) await makeDataFolder(folder);
  const options = {
    store: store ?? (await openStore(indexDatabase(folder))),
    embedder: wantsEmbedder(flags) ? chooseEmbedder(flags) : ("none" as const),
  };
  return openIndex(options).catch((error) => {
    if (error.code !== "embedder_mismatch") throw error;
    // The library's advice names its functions.
    const problem = error.message.slice(0, error.message.lastIndexOf('". ') + 2);
    throw new VictorError(
      error.code,
      `${problem} Name that one with --embedder, or delete ${indexDatabase(folder)}.`,
    );
  });
}
