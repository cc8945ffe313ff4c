import type { Row, Statement } from "../../src/adapters/sql/driver.js";
import type { Connection } from "../node/sqlite/driver.js";

interface Database {
  readonly isTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): { all(...args: Statement["args"]): Row[] };
  close(): void;
}

/** The SQLite inside Deno, which needs no native addon. */
export async function connectBuiltin(path: string): Promise<Connection> {
  // @ts-expect-error The types are those of Node 20, which lacks this module.
  const { DatabaseSync } = await import("node:sqlite");
  const database: Database = new DatabaseSync(path);
  return {
    exec: (sql) => database.exec(sql),
    prepare(sql) {
      const statement = database.prepare(sql);
      return (args) => statement.all(...args);
    },
    inTransaction: () => database.isTransaction,
    vacuum: async () => rewriteTables(database),
    close: () => database.close(),
  };
}

/**
 * Deno allows VACUUM only to a program that may read and write every file. Under `secure_delete`, emptying a table
 * zeroes all its pages, so this leaves no old copy of a row either. https://github.com/denoland/deno/issues/28667
 */
function rewriteTables(database: Database): void {
  database.exec("BEGIN IMMEDIATE");
  try {
    for (const table of ["victor_threads", "victor_commits", "victor_records"]) {
      database.exec(`CREATE TABLE victor_copy AS SELECT * FROM ${table}; DELETE FROM ${table};
        INSERT INTO ${table} SELECT * FROM victor_copy; DROP TABLE victor_copy`);
    }
    database.exec("COMMIT");
  } finally {
    if (database.isTransaction) database.exec("ROLLBACK");
  }
}
