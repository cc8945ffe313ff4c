import type { Row, SqlDriver, Statement } from "../../src/adapters/sql/driver.js";

/** What is used of a Durable Object's `ctx.storage`. */
export interface ObjectStorage {
  readonly sql: { exec(sql: string, ...values: unknown[]): { toArray(): Row[] } };
  transactionSync<T>(work: () => T): T;
}

/** A write is not yet on disk when it returns, but the object can send nothing out until it is. */
export function objectDriver(storage: ObjectStorage): SqlDriver {
  const run = ({ sql, args }: Statement) => storage.sql.exec(sql, ...args).toArray();
  return {
    execute: async (statement) => run(statement),
    batch: async (statements) => storage.transactionSync(() => statements.map(run)),
    close: async () => {},
  };
}
