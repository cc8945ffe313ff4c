import type { Row } from "../../../src/adapters/sql/driver.js";
import type { Connection } from "./driver.js";

interface Background {
  exec(sql: string): Promise<void>;
  close(): void;
}

export async function connectLibsql(path: string): Promise<Connection> {
  const { default: Database } = await import("libsql");
  const database = new Database(path);
  return {
    exec: (sql) => void database.exec(sql),
    prepare(sql) {
      const statement = database.prepare(sql);
      return (args) => statement.all(args) as Row[];
    },
    inTransaction: () => database.inTransaction,
    async vacuum() {
      // The promise API works on a thread of its own, and needs a connection of its own.
      const { default: Asynchronous } = await import("libsql/promise");
      const background = new Asynchronous(path, {}) as Background;
      await background.exec("PRAGMA secure_delete = ON; VACUUM").finally(() => background.close());
    },
    close: () => void database.close(),
  };
}
