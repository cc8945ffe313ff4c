import { storageDenied } from "../storage.js";

const TABLE = "pages";

/** A database file's pages. They are all in memory, because SQLite cannot wait for IndexedDB. */
export interface StoredPages {
  count(): number;
  get(index: number): Uint8Array | undefined;
  set(index: number, page: Uint8Array): void;
  truncate(count: number): void;
  /** Stores all changes since the last call in one transaction. If that fails, it undoes them. */
  save(): Promise<void>;
}

/** Reads the pages from the IndexedDB database of this name, which it creates if there is none. */
export async function storedPages(name: string): Promise<StoredPages> {
  const opening = indexedDB.open(name, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
  const database = await resultOf(opening).catch((cause) => {
    throw cause?.name === "SecurityError" ? storageDenied("memoryStore()", cause) : cause;
  });
  const pages: Uint8Array[] = await resultOf(database.transaction(TABLE).objectStore(TABLE).getAll());
  let savedCount = pages.length;
  /** What IndexedDB holds for each page that has changed. */
  const saved = new Map<number, Uint8Array | undefined>();

  function remember(index: number): void {
    if (!saved.has(index)) saved.set(index, pages[index]);
  }

  function set(index: number, page: Uint8Array): void {
    // SQLite may skip pages, and `getAll` would close such a gap.
    while (pages.length < index) set(pages.length, new Uint8Array(page.length));
    remember(index);
    pages[index] = page;
  }

  function write(): Promise<unknown> {
    const transaction = database.transaction(TABLE, "readwrite");
    const table = transaction.objectStore(TABLE);
    return new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
      try {
        for (const index of saved.keys()) {
          if (index < pages.length) table.put(pages[index], index);
          else table.delete(index);
        }
      } catch (error) {
        reject(error);
        transaction.abort(); // it would otherwise commit the pages that it has
      }
    });
  }

  return {
    count: () => pages.length,
    get: (index) => pages[index],
    set,
    truncate(count) {
      for (let index = count; index < pages.length; index++) remember(index);
      pages.splice(count);
    },
    async save() {
      if (!saved.size) return;
      try {
        await write();
        savedCount = pages.length;
      } catch (error) {
        for (const [index, page] of saved) if (page) pages[index] = page;
        pages.length = savedCount;
        throw error;
      } finally {
        saved.clear();
      }
    },
  };
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
