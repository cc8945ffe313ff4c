// The SQL store's driver for Postgres. Behind a pooler it keeps nothing in a session, since each transaction may
// come to another one.

import type { ClientBase, Pool, PoolClient } from "pg";
import { backoff, sleep } from "../../core/async.js";
import { getOrCreate } from "../../core/get-or-create.js";
import { stopwatch } from "../../core/time.js";
import { type Dialect, type Row, type SqlDriver, type Statement, sql } from "../sql/driver.js";
import { isPassing, postgresFailure } from "./failures.js";

/** How long work waits for a server that has gone away, as in a restart or a failover. */
const PATIENCE_MS = 30_000;

const POSTGRES: Dialect = {
  now: () => sql`(extract(epoch FROM clock_timestamp()) * 1000)::bigint`,
  lockingRows: sql`FOR NO KEY UPDATE`,
  tables: (text) =>
    text
      .replace("WITHOUT ROWID", "")
      // Keys sort by their bytes, as in SQLite.
      .replace(/\b(thread|namespace|key) TEXT/g, '$1 TEXT COLLATE "C"')
      .replace(/(_at|_ms) INTEGER/g, "$1 BIGINT"),
  moreTables: [
    // This fails if the database's encoding cannot hold all text.
    sql`SELECT ${"\u{1f9a6}"}`,
    sql`CREATE INDEX victor_threads_by_time ON victor_threads (updated_at, thread)`,
    // Any user of a database may listen on any channel, so the name is a secret.
    sql`CREATE TABLE victor_channel AS SELECT replace(gen_random_uuid()::text, '-', '') AS name`,
  ],
};

function queryOf({ sql: text, args }: Statement) {
  let count = 0;
  return {
    text: text.replaceAll(
      "?",
      () => `$${++count}::${typeof args[count - 1] === "number" ? "bigint" : "text"}`,
    ),
    values: args.map((value) =>
      typeof value === "number" ? Math.min(Math.trunc(value), Number.MAX_SAFE_INTEGER) : value,
    ),
  };
}

/** A pooler gives its clients process ids of its own making. */
export async function isDirect(client: ClientBase): Promise<boolean> {
  const { rows } = await client.query("SELECT pg_backend_pid() AS pid");
  return rows[0].pid === (client as ClientBase & { processID: number }).processID;
}

export class PostgresDriver implements SqlDriver {
  readonly dialect = POSTGRES;
  /** Until the server has answered once, a failure is more likely a wrong address than a restart. */
  #wasReached = false;
  readonly #direct = new WeakMap<PoolClient, Promise<boolean>>();
  /** The names under which statements are prepared, by their text. */
  readonly #names = new Map<string, string>();

  constructor(
    private readonly pool: Pool,
    private readonly name: string,
    private readonly channel: { close(): Promise<void> },
  ) {}

  /** Each of the store's single statements is safe to repeat. */
  execute(statement: Statement): Promise<Row[]> {
    const query = queryOf(statement);
    return this.#patiently(async (client) => {
      // Planning a commit takes longer than running it. A read's best plan depends on its values.
      const isKept =
        !query.text.startsWith("SELECT") && (await getOrCreate(this.#direct, client, () => isDirect(client)));
      const name = isKept
        ? getOrCreate(this.#names, query.text, () => `victor_${this.#names.size}`)
        : undefined;
      return (await client.query({ ...query, name })).rows;
    });
  }

  batch(statements: readonly Statement[], lock?: string): Promise<Row[][]> {
    const locking =
      lock === undefined ? [] : [sql`SELECT pg_advisory_xact_lock(hashtextextended(${`victor ${lock}`}, 0))`];
    const opening = [sql`BEGIN ISOLATION LEVEL READ COMMITTED`, ...locking];
    return this.#patiently(async (client, attempt) => {
      // They are all sent before the first answer comes.
      const results = await Promise.all([...opening, ...statements].map((own) => client.query(queryOf(own))));
      attempt.mayBeStored = true;
      await client.query("COMMIT");
      return results.slice(opening.length).map(({ rows }) => rows);
    });
  }

  async close(): Promise<void> {
    await this.channel.close();
    if (!this.pool.ending) await this.pool.end();
  }

  async #patiently<T>(
    work: (client: PoolClient, attempt: { mayBeStored: boolean }) => Promise<T>,
  ): Promise<T> {
    const elapsed = stopwatch();
    for (let tries = 1; ; tries++) {
      const attempt = { mayBeStored: false };
      let client: PoolClient | undefined;
      try {
        if (this.pool.ending) throw new Error("The store is closed.");
        client = await this.pool.connect();
        this.#wasReached = true;
        const result = await work(client, attempt);
        client.release();
        return result;
      } catch (error) {
        // Closing the connection ends any transaction that it has open.
        client?.release(true);
        const mayWait = this.#wasReached && !this.pool.ending && elapsed() < PATIENCE_MS;
        if (attempt.mayBeStored || !isPassing(error) || !mayWait)
          throw postgresFailure(error, this.#wasReached ? undefined : this.name);
        await sleep(backoff(Math.min(tries, 5), 25));
      }
    }
  }
}
