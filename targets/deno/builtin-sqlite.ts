import { fileURLToPath, pathToFileURL } from "node:url";
import type { Row, Statement } from "../../src/adapters/sql/driver.js";
import { cached } from "../../src/core/cached.js";
import type { Connect } from "../node/store.js";

interface Prepared {
  all(...args: Statement["args"]): Row[];
}

interface Database {
  readonly isOpen: boolean;
  readonly isTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): Prepared;
  close(): void;
}

/** The SQLite inside Deno, which needs no native addon. */
export const connectBuiltin: Connect = async (location, busyTimeoutMs) => {
  // @ts-expect-error The types are those of Node 20, which lacks this module.
  const { DatabaseSync } = await import("node:sqlite");
  const path = location.startsWith("file:")
    ? fileURLToPath(new URL(location, pathToFileURL("./")))
    : location;
  const database: Database = new DatabaseSync(path);
  database.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}`);

  const prepared = new Map<string, Prepared>();
  const run = ({ sql, args }: Statement) => cached(prepared, sql, () => database.prepare(sql)).all(...args);
  return {
    execute: async (statement) => run(statement),
    async batch(statements) {
      database.exec("BEGIN IMMEDIATE");
      try {
        const rows = statements.map(run);
        database.exec("COMMIT");
        return rows;
      } finally {
        // Some failures, such as a full disk, have rolled back already.
        if (database.isTransaction) database.exec("ROLLBACK");
      }
    },
    async close() {
      if (database.isOpen) database.close();
    },
  };
};
