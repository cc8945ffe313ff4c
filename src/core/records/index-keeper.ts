import type { Keeper, StoredEraser } from "./copies.js";
import { IndexLog } from "./index-log.js";

/** Begins the name of a keeper that is an index. */
export const INDEX = "index:";

/** What is used of a `SearchIndex`. */
export interface ErasableIndex {
  /** @internal Its name, and the records that it is stored in. */
  readonly home?: { name: string; records?: object };
  remove(ids: readonly string[]): Promise<void>;
}

export function indexKeeper(index: ErasableIndex): Keeper {
  const { name = "", records = index } = index.home ?? {};
  return { name: INDEX + name, place: records, erase: (ids) => index.remove(ids) };
}

/** Removes entries from an index in the store, for a process that has not opened that index. */
export const eraseFromIndex: StoredEraser = async (shared, keeper, ids) =>
  keeper.startsWith(INDEX) ? new IndexLog(shared, keeper.slice(INDEX.length)).removeUnopened(ids) : [];
