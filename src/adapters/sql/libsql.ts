import type { Client } from "@libsql/client";
import type { SqlDriver, Statement } from "./driver.js";

const toLibsql = ({ sql, args }: Statement) => ({ sql, args: [...args] });

/** A driver on any libSQL client: a local file, or a server. */
export function libsqlDriver(client: Pick<Client, "execute" | "batch" | "close">): SqlDriver {
  return {
    execute: async (statement) => (await client.execute(toLibsql(statement))).rows,
    batch: async (statements) =>
      (await client.batch(statements.map(toLibsql), "write")).map(({ rows }) => rows),
    close: async () => client.close(),
  };
}
