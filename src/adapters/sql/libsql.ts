import type { Row, SqlDriver, Statement } from "./driver.js";

type LibsqlStatement = { sql: string; args: (string | number | null)[] };

/** What is used of a client from `@libsql/client`. */
export interface LibsqlClient {
  execute(statement: LibsqlStatement): Promise<{ rows: Row[] }>;
  batch(statements: LibsqlStatement[], mode: "write"): Promise<{ rows: Row[] }[]>;
  close(): void;
}

const toLibsql = ({ sql, args }: Statement) => ({ sql, args: [...args] });

/** A driver on any libSQL client: a local file, or a server. */
export function libsqlDriver(client: LibsqlClient): SqlDriver {
  return {
    // A server sends at most 10 MB by default, and JSON's escapes can double a page.
    pageBytes: 3e6,
    execute: async (statement) => (await client.execute(toLibsql(statement))).rows,
    batch: async (statements) =>
      (await client.batch(statements.map(toLibsql), "write")).map(({ rows }) => rows),
    close: async () => client.close(),
  };
}
