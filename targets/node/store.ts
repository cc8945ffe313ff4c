import { mkdir } from "node:fs/promises";
import { dirname, isAbsolute, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type SqlDriver, sql } from "../../src/adapters/sql/driver.js";
import { explainFailure } from "../../src/adapters/sql/failures.js";
import { libsqlDriver } from "../../src/adapters/sql/libsql.js";
import { sqlStore } from "../../src/adapters/sql/store.js";
import { sleep } from "../../src/core/async.js";
import { invalidArgument, VictorError } from "../../src/core/errors.js";
import type { Store } from "../../src/core/ports/store.js";

const BUSY_TIMEOUT_MS = 10_000;

export interface FileStoreOptions {
  /**
   * `normal`, the default, survives the end of the process at any moment. `full` also survives a power
   * cut, at the cost of a disk sync for each commit.
   */
  synchronous?: "normal" | "full";
}

/** Connects to an absolute path, a `file:` URL or `:memory:`. It makes one connection, on which pragmas hold. */
export type Connect = (location: string, busyTimeoutMs: number) => Promise<SqlDriver>;

/** Opens or creates a store in a SQLite file, which several processes may share. `:memory:` makes no file. */
export function openStore(path: string, options: FileStoreOptions = {}): Promise<Store> {
  return openFile(connectLibsql, path, options);
}

export const connectLibsql: Connect = async (location, timeout) => {
  const { createClient } = await import("@libsql/client/sqlite3");
  const url = isAbsolute(location) ? pathToFileURL(location).href : location;
  return checkpointOnClose(libsqlDriver(createClient({ url, timeout, concurrency: 1 })));
};

export async function openFile(connect: Connect, path: string, options: FileStoreOptions): Promise<Store> {
  if (typeof path !== "string" || !path) throw invalidArgument('openStore needs a path, such as "agent.db".');
  const name = `"${path}"`;
  try {
    const location = path === ":memory:" || path.startsWith("file:") ? path : await prepareFile(path);
    const driver = await connect(location, BUSY_TIMEOUT_MS);
    return await sqlStore(driver, { name, configure: (opened) => useWal(opened, options) });
  } catch (error) {
    throw explainFailure(error, name);
  }
}

async function prepareFile(path: string): Promise<string> {
  const file = resolve(path);
  await mkdir(dirname(file), { recursive: true }).catch((error) => {
    // Deno may allow the file and not its folder. If it allows neither, opening the file says so.
    if (error.name !== "NotCapable") throw error;
  });
  return file;
}

async function useWal(driver: SqlDriver, { synchronous }: FileStoreOptions): Promise<void> {
  // Changing the journal mode ignores the busy timeout, so processes that create a file together wait here.
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(10)) {
    try {
      await driver.execute(sql`PRAGMA journal_mode = WAL`);
      break;
    } catch (error) {
      if (!(error instanceof VictorError && error.code === "store_busy") || Date.now() > deadline)
        throw error;
    }
  }
  await driver.execute(
    synchronous === "full" ? sql`PRAGMA synchronous = FULL` : sql`PRAGMA synchronous = NORMAL`,
  );
}

/** libSQL closes a connection only once its statements are collected, which leaves data in the WAL file. */
function checkpointOnClose(driver: SqlDriver): SqlDriver {
  let closing: Promise<void> | undefined;
  const close = async () => {
    try {
      await driver.execute(sql`PRAGMA busy_timeout = 0`);
      await driver.execute(sql`PRAGMA wal_checkpoint(TRUNCATE)`);
    } finally {
      await driver.close();
    }
  };
  return { ...driver, close: () => (closing ??= close()) };
}
