import { VictorError } from "../../core/errors.js";
import { frozenEntry } from "../../core/journal/entry.js";
import { DEFAULT_LEASE_MS, judgeLease } from "../../core/journal/expiry.js";
import { keptSealed } from "../../core/journal/locked.js";
import type {
  Channel,
  Commit,
  Entry,
  Records,
  Store,
  ThreadInfo,
  ThreadQuery,
  ThreadStatus,
} from "../../core/ports/store.js";
import { erasingStore } from "../../core/records/erasing-store.js";
import { eraseFromIndex } from "../../core/records/index-keeper.js";
import {
  ALL,
  type Dialect,
  dialectOf,
  endOfPrefix,
  joinParts,
  type SqlDriver,
  type Statement,
  splitText,
  sql,
} from "./driver.js";
import { explainFailure, explaining } from "./failures.js";
import { COMMITS, readRows } from "./pages.js";
import { sqlRecords } from "./records.js";
import { migrate, schemaVersion } from "./schema.js";

export interface SqlStoreOptions {
  /** How errors refer to the database. */
  name: string;
  /** Runs once the database is known to be one that we may change, before anything else is written. */
  configure?(driver: SqlDriver): Promise<void>;
  /** For a database whose files we can reach. */
  wipe?: Records["wipe"];
  shared?: Records;
  channel?: Channel;
  /** Refuses data in the clear if the database is encrypted. It costs one more query when the store is opened. */
  checksLock?: boolean;
  /** Runs before a thread's rows are deleted. */
  onDelete?(thread: string, store: Store): Promise<void>;
}

/** The one SQL `Store`. A commit is one row, or several if it is large. It closes the driver if it fails to open. */
export async function sqlStore(rawDriver: SqlDriver, options: SqlStoreOptions): Promise<Store> {
  const { name, configure, wipe, shared, channel } = options;
  const driver = explaining(rawDriver, name);
  const dialect = dialectOf(driver);
  try {
    const version = await schemaVersion(driver, name);
    await configure?.(driver);
    await migrate(driver, name, version);
  } catch (error) {
    await driver.close().catch(() => {}); // the first failure is the one to report
    throw error;
  }

  const records: Records = {
    ...sqlRecords(driver),
    wipe: wipe && ((depth) => wipe(depth).catch((error) => Promise.reject(wipeFailure(error, name)))),
  };
  const store: Store = {
    lease: (thread, lease) => takeLease(driver, thread, lease),

    async renew(thread, epoch, ttlMs) {
      if (ttlMs === 0) {
        const removeUnused = sql`DELETE FROM victor_threads WHERE thread = ${thread} AND epoch IS NULL AND status IS NULL`;
        const [released] = await driver.batch([release(thread, epoch), removeUnused]);
        return !!released?.length;
      }
      const rows =
        await driver.execute(sql`UPDATE victor_threads SET expires_at = ${dialect.now()} + ${ttlMs}, ttl_ms = ${ttlMs}
        WHERE thread = ${thread} AND epoch = ${epoch} RETURNING 1 AS held`);
      return rows.length > 0;
    },

    async append(thread, commit) {
      const statements = appendStatements(thread, commit, dialect);
      // Most commits are a single statement, which needs no transaction around it.
      const inserted =
        statements.length > 1
          ? (await driver.batch(statements))[0]
          : await driver.execute(statements[0] as Statement);
      if (inserted?.length) return true;
      const repeated = await driver.execute(sql`SELECT 1 AS found FROM victor_commits
        WHERE thread = ${thread} AND position = ${commit.position} AND epoch = ${commit.epoch} LIMIT 1`);
      return repeated.length > 0;
    },

    async read(thread, { from = 0, to = ALL } = {}) {
      const rows = await readRows(
        driver,
        COMMITS,
        sql`thread = ${thread} AND position < ${to} AND position >= coalesce(
          (SELECT max(position) FROM victor_commits WHERE thread = ${thread} AND position <= ${from}), 0)`,
      );
      const first = Number(rows[0]?.position ?? 0);
      return joinParts(rows)
        .flatMap(({ text }) => JSON.parse(text) as Entry[])
        .slice(from - first, to - first);
    },

    async list(query = {}) {
      const rows = await driver.execute(listStatement(query, dialect));
      return rows.map(
        (row): ThreadInfo => ({
          thread: row.thread as string,
          status: row.status as ThreadStatus,
          createdAt: Number(row.created_at),
          updatedAt: Number(row.updated_at),
        }),
      );
    },

    async delete(thread) {
      await options.onDelete?.(thread, store);
      await driver.batch([
        // First, since it waits for a commit that is under way and keeps out any other.
        sql`DELETE FROM victor_threads WHERE thread = ${thread}`,
        sql`DELETE FROM victor_commits WHERE thread = ${thread}`,
      ]);
    },

    records,
    ...(shared && { shared }),
    ...(channel && { channel }),
    close: () => driver.close(),
  };
  return erasingStore(options.checksLock ? await keptSealed(store) : store, eraseFromIndex);
}

function wipeFailure(error: unknown, name: string): VictorError {
  const { code, message, retryable } = explainFailure(error, name);
  const state = "The rows are deleted, but the file may hold traces of them until a later deletion succeeds.";
  return new VictorError(code, `${message} ${state}`, { cause: error, retryable });
}

async function takeLease(
  driver: SqlDriver,
  thread: string,
  { epoch, ttlMs, takeover }: Parameters<Store["lease"]>[1],
): Promise<boolean> {
  const { now } = dialectOf(driver);
  /** Takes the thread if it is free, or still has the lease that ends at `expiry`. */
  const take = async (expiry: number) => {
    const rows = await driver.execute(sql`
      INSERT INTO victor_threads (thread, epoch, expires_at, ttl_ms)
        VALUES (${thread}, ${epoch}, ${now()} + ${ttlMs}, ${ttlMs})
      ON CONFLICT (thread) DO UPDATE
        SET epoch = excluded.epoch, expires_at = excluded.expires_at, ttl_ms = excluded.ttl_ms
        WHERE ${takeover ? 1 : 0} = 1 OR victor_threads.epoch IS NULL OR victor_threads.epoch = excluded.epoch
          OR victor_threads.expires_at = ${expiry}
      RETURNING 1 AS held`);
    return rows.length > 0;
  };
  if (await take(0)) return true;

  const [other] = await driver.execute(
    sql`SELECT expires_at, ttl_ms, ${now()} AS now FROM victor_threads WHERE thread = ${thread}`,
  );
  const [expiry, otherTtlMs] = [Number(other?.expires_at ?? 0), Number(other?.ttl_ms ?? DEFAULT_LEASE_MS)];
  const verdict = expiry ? await judgeLease(expiry, otherTtlMs, Number(other?.now)) : "take";
  if (verdict === "restart") {
    await driver.execute(sql`UPDATE victor_threads SET expires_at = ${now()} + ${otherTtlMs}
      WHERE thread = ${thread} AND expires_at = ${expiry}`);
  }
  return verdict === "take" && take(expiry);
}

/** With a prefix it reads those threads, and with none only the latest of each status, from the index. */
function listStatement(
  { prefix, status, isUnheld, limit = ALL, offset = 0 }: ThreadQuery,
  { now }: Dialect,
): Statement {
  const among = prefix
    ? sql`thread >= ${prefix} AND thread < ${endOfPrefix(prefix)} AND status = coalesce(${status ?? null}, status)`
    : status
      ? sql`status = ${status}`
      : sql`status IN ('running', 'paused', 'done', 'stopped', 'failed')`;
  // A lease that ends too far ahead was taken before the clock was set back.
  const unheld = isUnheld ? sql`AND expires_at - ${now()} NOT BETWEEN 1 AND coalesce(ttl_ms, 0)` : sql``;
  return sql`SELECT thread, status, created_at, updated_at FROM victor_threads WHERE ${among} ${unheld}
    ORDER BY updated_at DESC, thread DESC LIMIT ${limit} OFFSET ${offset}`;
}

function release(thread: string, epoch: string): Statement {
  return sql`UPDATE victor_threads SET epoch = NULL, expires_at = 0
    WHERE thread = ${thread} AND epoch = ${epoch} RETURNING 1 AS held`;
}

/** The first statement checks the lease and the position, and the others act only if its row is there. */
function appendStatements(thread: string, commit: Commit, { lockingRows }: Dialect): Statement[] {
  const { epoch, position, entries, status } = commit;
  const [head = "", ...rest] = splitText(JSON.stringify(entries.map(frozenEntry)));
  const count = entries.length;

  const statements = [
    sql`INSERT INTO victor_commits SELECT thread, ${position}, 0, ${count}, epoch, ${head} FROM victor_threads
      WHERE thread = ${thread} AND epoch = ${epoch} AND ${position} = coalesce(
        (SELECT position + count FROM victor_commits WHERE thread = ${thread} ORDER BY position DESC LIMIT 1), 0)
      ${lockingRows} ON CONFLICT DO NOTHING RETURNING part`,
    ...rest.map(
      (body, index) => sql`INSERT INTO victor_commits
        SELECT thread, position, ${index + 1}, count, epoch, ${body} FROM victor_commits
        WHERE thread = ${thread} AND position = ${position} AND part = 0 AND epoch = ${epoch}
        ON CONFLICT DO NOTHING`,
    ),
  ];
  if (status || position === 0 || commit.release) {
    const { createdAt = Date.now(), updatedAt = createdAt } = commit.times ?? {};
    const keep = commit.release ? 0 : 1;
    statements.push(sql`UPDATE victor_threads
      SET status = coalesce(${status ?? null}, status, 'running'), created_at = coalesce(created_at, ${createdAt}),
        updated_at = ${updatedAt}, epoch = CASE WHEN ${keep} = 1 THEN epoch END, expires_at = expires_at * ${keep}
      WHERE thread = ${thread} AND epoch = ${epoch} AND EXISTS (
        SELECT 1 FROM victor_commits WHERE thread = ${thread} AND position = ${position} AND epoch = ${epoch})`);
  }
  return statements;
}
