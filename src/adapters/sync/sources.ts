// Which thread a memory came from, so that every device erases it with that thread. An id would not say that,
// since two versions of a thread swap ids. So a source is a point in a thread, which any version may have.
import { getOrCreate } from "../../core/get-or-create.js";
import type { Store } from "../../core/ports/store.js";
import { type Keeper, NOTE, noteCopy, threadNamespace } from "../../core/records/copies.js";
import { eraseFromIndex, INDEX } from "../../core/records/index-keeper.js";
import { pagesOf } from "../../core/records/pages.js";
import { type Catalog, keyOf, partsOf } from "./catalog.js";
import { familyIn, type StoredLine, THREAD } from "./threads/stored-family.js";
import { hashAt } from "./threads/trail.js";

export const ENTRY = "entry";

/** The id of a family, and the length and hash that the thread had when the memory was first seen. */
export type Source = [root: string, length: number, hash: string];
type Own = { sources?: Source[] };
type Copy = { index: string; id: string; source: Source };

const isIn = (trail: string, [, length, hash]: Source) => hashAt(trail, length) === hash;

/** Erases from an index that this process may not have open. */
export const storedIndexKeeper = ({ records }: Store, index: string): Keeper => ({
  name: INDEX + index,
  erase: async (ids) => void (await eraseFromIndex(records, INDEX + index, ids)),
});

export class Sources {
  #byRoot: Map<string, Copy[]> | undefined;
  #hasEntries = false;

  constructor(
    private readonly store: Store,
    private readonly catalog: Catalog,
  ) {}

  /** Call it when the catalog has the entries of the indexes, and before threads are scanned. */
  startScan(): void {
    this.#hasEntries = this.catalog.ofKind(ENTRY).length > 0;
  }

  /** Gives a source to each entry that is noted as a copy of this thread, and has none in it yet. */
  async learnFrom(root: string, { thread, trail, length, hash }: StoredLine): Promise<void> {
    if (!this.#hasEntries) return;
    for await (const page of pagesOf(this.store.records, threadNamespace(thread), `${NOTE}["${INDEX}`))
      for (const [, [keeper, id]] of page as [string, [string, string]][]) {
        const index = keeper.slice(INDEX.length);
        const {
          key = "",
          head,
          own,
        } = this.catalog.get<{ hash?: string }, Own>(keyOf(ENTRY, index, id)) ?? {};
        const { sources = [] } = own ?? {};
        if (!head?.hash || sources.some((source) => source[0] === root && isIn(trail, source))) continue;
        const source: Source = [root, length, hash];
        this.#add({ index, id, source });
        await this.catalog.set(key, head, { ...own, sources: [...sources, source] });
      }
  }

  /** Notes an entry that is about to arrive in each thread here that has one of its sources. */
  async noteEntry(index: string, id: string, sources: readonly Source[] = []): Promise<void> {
    for (const source of sources) {
      this.#add({ index, id, source });
      for (const { thread, trail } of familyIn(this.catalog, keyOf(THREAD, source[0])).lines)
        if (isIn(trail, source)) await noteCopy(this.store, thread, storedIndexKeeper(this.store, index), id);
    }
  }

  /** Notes in a thread the entries whose sources lie in what it is about to get, which is `trail` after `from`. */
  async noteThread(root: string, thread: string, trail: string, from: number): Promise<void> {
    for (const { index, id, source } of this.#copies.get(root) ?? [])
      if (source[1] > from && isIn(trail, source))
        await noteCopy(this.store, thread, storedIndexKeeper(this.store, index), id);
  }

  get #copies(): Map<string, Copy[]> {
    if (this.#byRoot) return this.#byRoot;
    this.#byRoot = new Map();
    for (const { key, own } of this.catalog.ofKind<unknown, Own>(ENTRY))
      for (const source of own.sources ?? [])
        this.#add({ index: partsOf(key)[1], id: partsOf(key)[2], source });
    return this.#byRoot;
  }

  #add(copy: Copy): void {
    getOrCreate(this.#copies, copy.source[0], () => []).push(copy);
  }
}
