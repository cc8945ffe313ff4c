import type { Row, SqlDriver, Statement } from "../../src/adapters/sql/driver.js";

interface D1Statement {
  bind(...values: unknown[]): D1Statement;
  all(): Promise<{ results: unknown[] }>;
}

/** What is used of a D1 binding. */
export interface D1Binding {
  prepare(sql: string): D1Statement;
  batch(statements: D1Statement[]): Promise<{ results: unknown[] }[]>;
}

export function d1Driver(database: D1Binding): SqlDriver {
  const prepare = ({ sql, args }: Statement) => database.prepare(sql).bind(...args);
  return {
    // A result may have 50 MB. https://developers.cloudflare.com/d1/platform/limits/
    pageBytes: 12e6,
    execute: async (statement) => (await prepare(statement).all()).results as Row[],
    batch: async (statements) =>
      (await database.batch(statements.map(prepare))).map(({ results }) => results as Row[]),
    close: async () => {},
  };
}
