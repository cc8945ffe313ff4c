import { messageOf, VictorError } from "../../core/errors.js";
import type { SqlDriver } from "./driver.js";

const LOCKED = /SQLITE_BUSY|database is locked/i;

/** SQLite's failures by their wording, which all its hosts pass on, while each has its own error codes. */
const FAILURES: [pattern: RegExp, code: string, advice: string][] = [
  // https://developers.cloudflare.com/d1/observability/debug-d1/#error-list
  [
    /exceeded.*(?:free tier|daily)/i,
    "store_limit",
    "has used what its plan allows for today. Upgrade the plan, or resume tomorrow",
  ],
  [
    /SQLITE_FULL|disk is full|no space left|quota|maximum (db|database|account) (size|storage)/i,
    "store_full",
    "is full. Free some space, then resume: what was stored is intact",
  ],
  [/SQLITE_NOTADB|not a database/i, "store_unreadable", "is not a SQLite database. Choose another file"],
  [/SQLITE_CORRUPT|malformed/i, "store_unreadable", "is damaged. Restore it from a backup"],
  [/SQLITE_READONLY|readonly database/i, "store_unreadable", "cannot be written. Check its permissions"],
  [
    /SQLITE_CANTOPEN|unable to open|EACCES|EROFS/i,
    "store_unreadable",
    "cannot be opened. Check its path and permissions",
  ],
  [LOCKED, "store_busy", "is locked by another program. Try again"],
  [/HTTP status 40[13]/, "store_unreadable", "refused the request. Check its authToken"],
  [/new_sqlite_classes/, "store_unreadable", "belongs to a class with no SQLite"],
  [
    /too many (API requests|subrequests)/i,
    "store_limit",
    "got all the queries that one request may make. Resume with takeover: true in another request",
  ],
];

export const isLocked = (error: unknown) => LOCKED.test(messageOf(error));

/** Names the cause and the fix. A failure of no known kind, such as a lost connection, may be retried. */
export function explainFailure(error: unknown, name: string): VictorError {
  if (error instanceof VictorError) return error;
  const message = messageOf(error);
  const [, code = "store_failed", advice = "failed"] =
    FAILURES.find(([pattern]) => pattern.test(message)) ?? [];
  const retryable = code === "store_failed" || code === "store_busy";
  return new VictorError(code, `The database ${name} ${advice}. (${message})`, { cause: error, retryable });
}

export function explaining(driver: SqlDriver, name: string): SqlDriver {
  const fail = (error: unknown): never => {
    throw explainFailure(error, name);
  };
  return {
    pageBytes: driver.pageBytes,
    dialect: driver.dialect,
    execute: (statement) => driver.execute(statement).catch(fail),
    batch: (statements, lock) => driver.batch(statements, lock).catch(fail),
    close: () => driver.close().catch(fail),
  };
}
