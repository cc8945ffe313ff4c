import type { NamedFiles } from "../../adapters/files/tree-files.js";
import { keyedQueue } from "../../core/async.js";
import { digestOf } from "../../core/digest.js";
import { VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { RunContext } from "../../core/journal/context.js";
import { memoryStore } from "../../core/journal/memory-store.js";
import { checkOptions } from "../../core/options.js";
import type { Embedder } from "../../core/ports/embedder.js";
import { type Records, type Store, sharedRecordsOf } from "../../core/ports/store.js";
import { recordKeeper } from "../../core/records/copies.js";
import { IndexLog } from "../../core/records/index-log.js";
import { noteOwnersCopy } from "../../core/records/owners.js";
import { openIndex, type SearchIndex } from "../../embeddings/search/search-index.js";

/** Under each index's name: the version of the documents that it holds. */
const VERSIONS = "victor.folder-versions";
/** Under the name of each index that was stored with no folder in its name: the folder that has taken it over. */
const HEIRS = "victor.folder-heirs";
/** An open index is in memory whole, and a server has many owners. */
const MAX_OPEN = 16;

/** Says which folder `folderIndex()` keeps search indexes for, and where it keeps them. */
export interface FolderIndexOptions {
  /** Tells this kind of index from others on the same folder. */
  name: string;
  /** The folder. Its `id`, if it has one, keeps its index apart from those of other folders. */
  files: NamedFiles;
  /** Lets the index be searched by meaning. Without it, entries are found by their words only. */
  embedder?: Embedder;
  /** Where the indexes are saved. The default keeps them in memory. */
  store?: Store;
}

export interface FolderWork<Metadata, Result> {
  /** Stands for the documents that this call may see, such as a list of their digests. */
  version: unknown;
  /** Unless `isCurrent`, the index holds other documents, and this must `sync` it before it searches. */
  work(index: SearchIndex<Metadata>, isCurrent: boolean): Promise<Result>;
}

const queues = /* @__PURE__ */ new WeakMap<Records, ReturnType<typeof keyedQueue>>();

/**
 * Helps a tool keep a search index of a folder, with a separate index for each owner. It returns a function
 * that runs your `work` on the index of the calling thread's owner, one call at a time. `eraseOwner` erases
 * that owner's index.
 */
export function folderIndex<Metadata>(options: FolderIndexOptions) {
  checkOptions("folderIndex()", options, ["name", "files", "embedder", "store"]);
  const { embedder, files, store = memoryStore() } = options;
  const [base, folder] = [`${options.name} ${embedder?.id ?? ""}`, files.id ?? ""];
  const open = new Map<string, SearchIndex<Metadata>>();

  async function nameFor(owner: string | undefined): Promise<string> {
    if (owner === undefined && (await new IndexLog(store.records, base).stamp())) {
      // Its first update removes whatever came from another folder.
      if ((await store.records.update(HEIRS, base, (heir = folder) => heir)) === folder) return base;
    }
    return `${base} ${await digestOf([owner ?? null, folder])}`;
  }

  return async <Result>(
    ctx: RunContext,
    { version, work }: FolderWork<Metadata, Result>,
  ): Promise<Result> => {
    if (ctx.isLocalOnly() && embedder && !embedder.local)
      throw new VictorError("local_only", "This thread is local-only, and the embedder is remote.");
    const { owner } = ctx;
    const records = owner === undefined ? store.records : erasedWith(owner, sharedRecordsOf(store));
    const [name, wanted] = [await nameFor(owner), await digestOf(version)];

    return getOrCreate(
      queues,
      store.records,
      keyedQueue,
    )(name, async () => {
      const held = await records.get(VERSIONS, name);
      // With no version, the index may have been erased since it was opened.
      const index =
        (held && open.get(name)) ||
        (await openIndex<Metadata>({ embedder: embedder ?? "none", store: { ...store, records }, name }));
      open.delete(name);
      open.set(name, index);
      if (open.size > MAX_OPEN) open.delete(open.keys().next().value as string);

      if (held === wanted) return work(index, true);
      await records.write(VERSIONS, [[name, undefined]]);
      const result = await work(index, false);
      await records.write(VERSIONS, [[name, wanted]]);
      return result;
    });
  };
}

/** The same records, in which whatever is written is first noted as this owner's. */
function erasedWith(owner: string, records: Records): Records {
  const note = (namespace: string, key: string) =>
    noteOwnersCopy(records, owner, recordKeeper(records, namespace), key);
  return {
    get: (namespace, key) => records.get(namespace, key),
    list: (namespace, query) => records.list(namespace, query),
    namespaces: records.namespaces?.bind(records),
    wipe: async (depth) => records.wipe?.(depth),
    async write(namespace, changes) {
      const all = [...changes];
      for (const [key, value] of all) if (value !== undefined) await note(namespace, key);
      await records.write(namespace, all);
    },
    async update(namespace, key, change) {
      await note(namespace, key);
      return records.update(namespace, key, change);
    },
  };
}
