import { checkCounts, VictorError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { Store } from "../../core/ports/store.js";
import { type SqlStoreOptions, sqlStore } from "../sql/store.js";
import { shownAddress } from "./address.js";
import { PostgresChannel } from "./channel.js";
import { PostgresDriver } from "./driver.js";
import { postgresFailure } from "./failures.js";
import { settingsOf } from "./settings.js";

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
  const [settings, toListen] = [settingsOf(url), settingsOf(listenUrl ?? url)];
  const { default: pg } = await import("pg").catch((cause) => {
    throw new VictorError(
      "missing_dependency",
      'Postgres needs its driver. Install it with "npm install pg".',
      { cause },
    );
  });

  const name = `at ${shownAddress(url.trim())}`;
  const pool = new pg.Pool({
    ...settings,
    max,
    pipeline: true,
    allowExitOnIdle: true,
    query_timeout: 120_000,
  });
  // A connection that is lost is replaced, and work that was on it hears of that by itself.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const channel = new PostgresChannel(pool, () => new pg.Client(toListen), !!listenUrl);
  const driver = new PostgresDriver(pool, name, channel);
  const store = await sqlStore(driver, { name, checksLock: true, onDelete, channel });
  if (listenUrl)
    await channel.checkAddress().catch(async (error) => {
      await store.close();
      throw postgresFailure(error, `to listen on, at ${shownAddress(listenUrl.trim())},`);
    });
  return store;
}
