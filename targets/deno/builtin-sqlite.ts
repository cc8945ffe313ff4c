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
    vacuum: async () => database.exec("VACUUM"),
    close: () => database.close(),
  };
}
