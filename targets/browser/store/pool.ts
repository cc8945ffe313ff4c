import type { Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { sleep } from "../../../src/core/async.js";
import { messageOf } from "../../../src/core/errors.js";
import type { Connection } from "./database.js";

const HANDOVER_TIMEOUT_MS = 10_000;

/** The names of the error for a file that another worker holds. The second is WebKit's. */
const HELD = ["NoModificationAllowedError", "InvalidStateError"];

/** Opens the database in an OPFS folder, where SQLite keeps a pool of files and writes them itself. */
export async function connectToPool(sqlite: Sqlite3Static, folder: string): Promise<Connection> {
  const pool = await acquirePool(sqlite, folder);
  return {
    database: new pool.OpfsSAHPoolDb("/store.db"),
    pragmas: [
      // Without shared memory, a write-ahead log needs this before anything else.
      "locking_mode = EXCLUSIVE",
      "synchronous = NORMAL",
      // The log counts against the quota, and would keep the size of the largest commit.
      "journal_size_limit = 4000000",
    ],
    save: async () => {},
  };
}

/** The last owner's lock can come free a moment before its files do. */
async function acquirePool(sqlite: Sqlite3Static, directory: string) {
  // Without `preserveOnInitFailure`, a failed try would delete the folder.
  const options = {
    directory,
    initialCapacity: 4,
    forceReinitIfPreviouslyFailed: true,
    preserveOnInitFailure: true,
  };
  for (const deadline = Date.now() + HANDOVER_TIMEOUT_MS; ; await sleep(50)) {
    try {
      return await sqlite.installOpfsSAHPoolVfs(options);
    } catch (error) {
      if (!HELD.includes((error as Error).name)) throw error;
      if (Date.now() > deadline) throw new Error(`database is locked: ${messageOf(error)}`);
    }
  }
}
