import type { Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { type Row, type Statement, sql } from "../../../src/adapters/sql/driver.js";
import { sleep } from "../../../src/core/async.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { isQuotaError } from "../opfs.js";

const INSTALL = "npm install @sqlite.org/sqlite-wasm@3.55.0-build1";
const HANDOVER_TIMEOUT_MS = 10_000;

export interface Database {
  query(statement: Statement): Row[];
  transaction<T>(work: () => T): T;
}

/** SQLite calls every failed write a "disk I/O error". Only its log has the browser's reason. */
let quotaError: unknown;

/** Opens the database in an OPFS folder. The caller must hold the folder's lock. */
export async function openDatabase(sqlite: Sqlite3Static, folder: string): Promise<Database> {
  const pool = await acquirePool(sqlite, folder);
  const database = new pool.OpfsSAHPoolDb("/store.db");

  function query({ sql, args }: Statement): Row[] {
    quotaError = undefined;
    try {
      return database.selectObjects(sql, args.length ? args : undefined);
    } catch (error) {
      throw quotaError ?? error;
    }
  }

  // Without shared memory, a write-ahead log needs this before anything else.
  query(sql`PRAGMA locking_mode = EXCLUSIVE`);
  query(sql`PRAGMA synchronous = NORMAL`);
  query(sql`PRAGMA secure_delete = ON`);
  // The log counts against the quota, and would keep the size of the largest commit.
  query(sql`PRAGMA journal_size_limit = 4000000`);

  return {
    query,
    transaction(work) {
      query(sql`BEGIN IMMEDIATE`);
      try {
        const result = work();
        query(sql`COMMIT`);
        return result;
      } finally {
        if (!sqlite.capi.sqlite3_get_autocommit(database)) query(sql`ROLLBACK`);
      }
    },
  };
}

export async function loadSqlite(): Promise<Sqlite3Static> {
  const { default: start } = await import("@sqlite.org/sqlite-wasm").catch((cause) => {
    const message = `The browser store needs SQLite. Install it with "${INSTALL}".`;
    throw new VictorError("missing_dependency", message, { cause });
  });
  Object.assign(globalThis, {
    sqlite3ApiConfig: {
      error(...logged: unknown[]) {
        quotaError ??= logged.find(isQuotaError);
      },
      // These would start workers of their own, and warn of the missing COOP and COEP headers.
      disable: { vfs: { opfs: true, "opfs-wl": true } },
    },
  });
  return start().catch((error) => {
    const advice = 'Serve "@sqlite.org/sqlite-wasm/sqlite3.wasm" beside the worker\'s script.';
    throw new VictorError("worker_failed", `SQLite did not load. ${advice} (${messageOf(error)})`);
  });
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
      if ((error as Error).name !== "NoModificationAllowedError") throw error;
      if (Date.now() > deadline) throw new Error(`database is locked: ${messageOf(error)}`);
    }
  }
}
