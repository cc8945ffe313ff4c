import type { Database as Sqlite, Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { type Row, type Statement, sql } from "../../../src/adapters/sql/driver.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { isQuotaError } from "../storage.js";
import { connectToIndexedDb } from "./indexed-db.js";
import { isInIndexedDb } from "./place.js";
import { connectToPool } from "./pool.js";

const INSTALL = "npm install @sqlite.org/sqlite-wasm@3.55.0-build1";

/** SQLite on one of the places where a browser can keep it. */
export interface Connection {
  database: Sqlite;
  /** What that place needs before any other statement. */
  pragmas: string[];
  /** Stores what has been committed, where SQLite cannot do so itself. If it fails, those commits are undone. */
  save(): Promise<void>;
}

export interface Database extends Pick<Connection, "save"> {
  query(statement: Statement): Row[];
  transaction<T>(work: () => T): T;
}

/** SQLite calls every failed write a "disk I/O error". Only its log has the browser's reason. */
let quotaError: unknown;

/** At its quota Firefox throws nothing and writes fewer bytes, for which SQLite logs these words. */
function asQuotaError(logged: unknown): unknown {
  if (isQuotaError(logged)) return logged;
  const isShort = logged instanceof Error && logged.message.includes("Unknown write() failure");
  return isShort ? new DOMException("The file could not grow.", "QuotaExceededError") : undefined;
}

/** Opens the database of a store's folder. The caller must hold the folder's lock. */
export async function openDatabase(sqlite: Sqlite3Static, folder: string): Promise<Database> {
  const connect = (await isInIndexedDb(folder)) ? connectToIndexedDb : connectToPool;
  const { database, pragmas, save } = await connect(sqlite, folder);

  function query({ sql, args }: Statement): Row[] {
    quotaError = undefined;
    try {
      return database.selectObjects(sql, args.length ? args : undefined);
    } catch (error) {
      throw quotaError ?? error;
    }
  }

  for (const pragma of [...pragmas, "secure_delete = ON"]) query({ sql: `PRAGMA ${pragma}`, args: [] });

  return {
    query,
    save,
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
        quotaError ??= logged.map(asQuotaError).find(Boolean);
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
