import type { Row, SqlDriver, Statement } from "../../../src/adapters/sql/driver.js";
import { isLocked } from "../../../src/adapters/sql/failures.js";
import { sleep } from "../../../src/core/async.js";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import { stopwatch } from "../../../src/core/time.js";

const LOCK_WAIT_MS = 10_000;
const LONGEST_PAUSE_MS = 25;
/** A rewrite that takes longer than this is followed by a rest, of `REST_FACTOR` times its length. */
const BRIEF_REWRITE_MS = 250;
const REST_FACTOR = 4;

/** One synchronous connection to SQLite, with no busy timeout: it throws at once where it would have to wait. */
export interface Connection {
  exec(sql: string): void;
  prepare(sql: string): (args: Statement["args"]) => Row[];
  inTransaction(): boolean;
  /** Writes every row anew, as VACUUM does, on another thread if the engine can. */
  vacuum(): Promise<void>;
  close(): void;
}

/** The driver of a SQLite file. It waits for other processes' locks between turns of the event loop. */
export class FileDriver implements SqlDriver {
  readonly #connection: Connection;
  readonly #prepared = new Map<string, (args: Statement["args"]) => Row[]>();
  #isOpen = true;
  /** The rewrite of the file that is under way, which our own writes wait for however long it takes. */
  #rewriting: Promise<void> | undefined;
  /** The rewrite that has not begun, which all the deletions until then share. */
  #nextRewrite: Promise<void> | undefined;
  #rest: () => Promise<unknown> = async () => {};

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async execute(statement: Statement): Promise<Row[]> {
    if (/^\s*(?:SELECT|PRAGMA)\b/.test(statement.sql)) return this.#patiently(() => this.#run(statement));
    return (await this.batch([statement]))[0] as Row[];
  }

  /**
   * libSQL does not reset a statement that met a lock, and then commits nothing more on that connection, with no
   * error. So each write takes the lock first, through `exec`, which leaves nothing behind.
   */
  batch(statements: readonly Statement[]): Promise<Row[][]> {
    const connection = this.#connection;
    return this.#patiently(() => {
      connection.exec("BEGIN IMMEDIATE");
      try {
        const rows = statements.map((statement) => this.#run(statement));
        connection.exec("COMMIT");
        return rows;
      } finally {
        // Some failures, such as a full disk, have rolled back already.
        if (connection.inTransaction()) connection.exec("ROLLBACK");
      }
    });
  }

  /** Runs a statement that must be outside a transaction, and whose rows are of no use. */
  configure(pragma: string): Promise<void> {
    return this.#patiently(() => this.#connection.exec(pragma));
  }

  /** Empties the write-ahead log, which has the earlier versions of each page. */
  emptyLog(): Promise<void> {
    return this.#patiently(() => {
      const [result] = this.#run({ sql: "PRAGMA wal_checkpoint(TRUNCATE)", args: [] });
      if (result?.busy) throw new Error("database is locked");
    });
  }

  /** Writes the file anew. SQLite zeroes a deleted row, but not the copies that it left when it moved that row. */
  rewrite(): Promise<void> {
    this.#nextRewrite ??= (async () => {
      await this.#rewriting;
      await this.#rest();
      this.#nextRewrite = undefined;
      const elapsed = stopwatch();
      const vacuum = retryWhileLocked(() => this.#connection.vacuum());
      this.#rewriting = vacuum
        .catch(() => {})
        .then(() => {
          const tookMs = elapsed();
          const restMs = tookMs > BRIEF_REWRITE_MS ? tookMs * REST_FACTOR : 0;
          this.#rest = () => sleep(Math.max(tookMs + restMs - elapsed(), 0));
          this.#rewriting = undefined;
        });
      await vacuum;
      await this.emptyLog();
    })();
    return this.#nextRewrite;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#nextRewrite, this.#rewriting]);
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#prepared.clear();
    try {
      // libSQL closes a connection only once its statements are collected, which leaves data in the log.
      this.#connection.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    } finally {
      this.#connection.close();
    }
  }

  #run({ sql, args }: Statement): Row[] {
    return getOrCreate(this.#prepared, sql, () => this.#connection.prepare(sql))(args);
  }

  async #patiently<T>(work: () => T): Promise<T> {
    for (;;) {
      try {
        return await retryWhileLocked(() => {
          if (!this.#isOpen) throw new Error("It is closed");
          return work();
        });
      } catch (error) {
        if (!this.#rewriting || !isLocked(error)) throw error;
      }
    }
  }
}

async function retryWhileLocked<T>(work: () => T | Promise<T>): Promise<T> {
  const waited = stopwatch();
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isLocked(error) || waited() > LOCK_WAIT_MS) throw error;
      await sleep(1 + Math.random() * Math.min(waited() / 4, LONGEST_PAUSE_MS));
    }
  }
}
