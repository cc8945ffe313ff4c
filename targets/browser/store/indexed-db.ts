import type { Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import type { Connection } from "./database.js";
import { type StoredPages, storedPages } from "./stored-pages.js";

const VFS = "victor-indexed-db";

/** Part of the stored format: a page's key is its offset divided by this. */
const PAGE_BYTES = 8192;

/** Opens a database whose pages are in IndexedDB, for a browser in which SQLite cannot write files. */
export async function connectToIndexedDb(sqlite: Sqlite3Static, name: string): Promise<Connection> {
  const pages = await storedPages(name);
  installVfs(sqlite, pages);
  return {
    database: new sqlite.oo1.DB("store.db", "c", VFS),
    // A save is atomic, so no journal need be stored. The locking mode stays normal: SQLite then
    // refuses a write-ahead log, and notices when a failed save has undone what it wrote.
    pragmas: [`page_size = ${PAGE_BYTES}`, "journal_mode = MEMORY", "temp_store = MEMORY"],
    save: pages.save,
  };
}

/** A file system of one file, which SQLite writes in whole pages. https://sqlite.org/vfs.html */
function installVfs({ capi, wasm, vfs }: Sqlite3Static, pages: StoredPages): void {
  const memoryAt = (address: number, bytes: number) => wasm.heap8u().subarray(address, address + bytes);
  function answer(address: number, value: number, type: "i32" | "i64" = "i32") {
    wasm.poke(address, value, type);
    return capi.SQLITE_OK;
  }

  const io = Object.assign(new capi.sqlite3_io_methods(), { $iVersion: 1 });
  vfs.installVfs({
    io: {
      struct: io,
      methods: {
        xRead(_file, address, bytes, offset) {
          const page = pages.get(Math.floor(Number(offset) / PAGE_BYTES));
          const start = Number(offset) % PAGE_BYTES;
          if (page) memoryAt(address, bytes).set(page.subarray(start, start + bytes));
          else memoryAt(address, bytes).fill(0);
          return page ? capi.SQLITE_OK : capi.SQLITE_IOERR_SHORT_READ;
        },
        xWrite(_file, address, bytes, offset) {
          if (bytes !== PAGE_BYTES) return capi.SQLITE_IOERR_WRITE;
          pages.set(Number(offset) / PAGE_BYTES, memoryAt(address, bytes).slice());
          return capi.SQLITE_OK;
        },
        xTruncate(_file, size) {
          pages.truncate(Number(size) / PAGE_BYTES);
          return capi.SQLITE_OK;
        },
        xFileSize: (_file, result) => answer(result, pages.count() * PAGE_BYTES, "i64"),
        xCheckReservedLock: (_file, result) => answer(result, 0),
        xFileControl: () => capi.SQLITE_NOTFOUND,
        xDeviceCharacteristics: () => 0,
        xSync: () => capi.SQLITE_OK,
        xLock: () => capi.SQLITE_OK,
        xUnlock: () => capi.SQLITE_OK,
        xClose: () => capi.SQLITE_OK,
      },
    },
  });

  // The clock, randomness and the handling of paths are those of a file system that SQLite brings.
  const standard = new capi.sqlite3_vfs(capi.sqlite3_vfs_find("unix-none"));
  const own = new capi.sqlite3_vfs();
  for (const member of [
    "szOsFile",
    "mxPathname",
    "xFullPathname",
    "xRandomness",
    "xSleep",
    "xCurrentTime",
    "xCurrentTimeInt64",
  ]) {
    Reflect.set(own, `$${member}`, Reflect.get(standard, `$${member}`));
  }
  own.$iVersion = 2;
  vfs.installVfs({
    vfs: {
      struct: own,
      name: VFS,
      methods: {
        xOpen(_vfs, _name, file, flags, grantedFlags) {
          if (!(flags & capi.SQLITE_OPEN_MAIN_DB)) return capi.SQLITE_CANTOPEN;
          new capi.sqlite3_file(file).$pMethods = io.pointer;
          return grantedFlags ? answer(grantedFlags, flags) : capi.SQLITE_OK;
        },
        xAccess: (_vfs, _name, _flags, result) => answer(result, 0),
        xDelete: () => capi.SQLITE_OK,
      },
    },
  });
}
