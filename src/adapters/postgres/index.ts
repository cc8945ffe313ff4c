import { checkCounts, invalidArgument, VictorError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { Store } from "../../core/ports/store.js";
import { type SqlStoreOptions, sqlStore } from "../sql/store.js";
import { isPostgres, shownAddress } from "./address.js";
import { PostgresChannel } from "./channel.js";
import { PostgresDriver } from "./driver.js";

/** The options of `openStore()` for Postgres. */
export interface PostgresOptions {
  /** The most connections that this store keeps open. The default is 10. A server keeps one more, to listen on. */
  maxConnections?: number;
  /** If `url` is that of a pooler: the database's own address, on which servers hear of each other's runs. */
  listenUrl?: string;
  /** @internal */
  onDelete?: SqlStoreOptions["onDelete"];
}

/**
 * Opens a store in a Postgres database, and makes its tables if they are not there. Any number of processes on any
 * machines may share it. It needs the package `pg`, and Postgres 13 or later.
 *
 * @example
 * ```ts
 * import { openStore } from "victor-edge/postgres";
 *
 * export const open = () => openStore("postgres://victor@db.example/agents");
 * ```
 */
export async function openStore(url: string, options: PostgresOptions = {}): Promise<Store> {
  checkOptions("openStore()", options, ["maxConnections", "listenUrl", "onDelete"]);
  const { maxConnections: max = 10, listenUrl, onDelete } = options;
  checkCounts(1, { maxConnections: max });
  if (![url, listenUrl ?? url].every((own) => typeof own === "string" && isPostgres(own)))
    throw invalidArgument(
      'The address of a Postgres database is such as "postgres://user:password@host/database". Is its variable set?',
    );
  const { default: pg } = await import("pg").catch((cause) => {
    throw new VictorError(
      "missing_dependency",
      'Postgres needs its driver. Install it with "npm install pg".',
      { cause },
    );
  });

  const name = `at ${shownAddress(url)}`;
  const settings = {
    keepAlive: true,
    connectionTimeoutMillis: 30_000,
    fallback_application_name: "victor-edge",
  };
  const pool = new pg.Pool({
    ...settings,
    connectionString: url,
    max,
    pipeline: true,
    allowExitOnIdle: true,
    query_timeout: 120_000,
  });
  // A connection that is lost is replaced, and work that was on it hears of that by itself.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const channel = new PostgresChannel(
    pool,
    () => new pg.Client({ ...settings, connectionString: listenUrl ?? url }),
    !!listenUrl,
  );
  const driver = new PostgresDriver(pool, name, channel);
  return sqlStore(driver, { name, checksLock: true, onDelete, channel });
}
