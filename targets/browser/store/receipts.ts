import { type Row, sql } from "../../../src/adapters/sql/driver.js";
import type { Database } from "./database.js";
import type { Request } from "./protocol.js";

/** Far longer than a tab can stay frozen with a request open. */
const KEEP_MS = 30 * 86_400_000;

/**
 * An owner can go between a commit and its answer, and then the request comes again. Running it again would
 * be wrong: a record's swap would report a conflict with itself and be applied twice, and a plain write
 * would undo a later one. So each write stores its result in its own transaction, one row for each client.
 */
export function exactlyOnce({ query, transaction }: Database): (request: Request) => Row[][] {
  let isPrepared = false;

  return ({ client, seq, statements }) => {
    // These are safe to repeat, and must leave a database that turns out not to be ours as it is.
    if (statements.every((statement) => /^\s*(SELECT|PRAGMA|VACUUM)\b/.test(statement.sql))) {
      return statements.map(query);
    }
    if (!isPrepared) {
      query(sql`CREATE TABLE IF NOT EXISTS victor_receipts (
        client TEXT PRIMARY KEY, seq INTEGER NOT NULL, result TEXT NOT NULL, at INTEGER NOT NULL
      ) WITHOUT ROWID`);
      const cutoff = Date.now() - KEEP_MS;
      query(sql`DELETE FROM victor_receipts WHERE at < ${cutoff} AND client != ${client}`);
      isPrepared = true;
    }
    const [receipt] = query(
      sql`SELECT result FROM victor_receipts WHERE client = ${client} AND seq = ${seq}`,
    );
    if (receipt) return JSON.parse(receipt.result as string);
    return transaction(() => {
      const rows = statements.map(query);
      query(
        sql`REPLACE INTO victor_receipts VALUES (${client}, ${seq}, ${JSON.stringify(rows)}, ${Date.now()})`,
      );
      return rows;
    });
  };
}
