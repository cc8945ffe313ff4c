import { sql } from "../../src/adapters/sql/driver.js";
import { sqlStore } from "../../src/adapters/sql/store.js";
import { checkChoice, checkOptions } from "../../src/core/options.js";
import type { Store } from "../../src/core/ports/store.js";
import { folderOf, hasOpfs, opfsRoot } from "./opfs.js";
import { askToPersist, checkSecure } from "./storage.js";
import { tabDriver } from "./store/tab-driver.js";

/** Says where the browser's `openStore()` finds the script of its Web Worker, and whether it asks to be kept. */
export interface BrowserStoreOptions {
  /** Where `victor-edge/browser/worker` is served. The default is `store-worker.js` beside the page's script. */
  workerURL?: string | URL;
  /** Asks the browser never to clear this site's data, for which Firefox shows a prompt. The default is true. */
  persist?: boolean;
}

/**
 * Opens or creates a store in the origin private file system, or in IndexedDB if the browser cannot keep SQLite
 * there. Any number of tabs may open one name: one of them owns the database, the others go through it, and the
 * next in line takes over when it closes.
 */
export async function openStore(name: string, options: BrowserStoreOptions = {}): Promise<Store> {
  checkOptions("openStore()", options, ["workerURL", "persist"]);
  const { workerURL, persist = true } = options;
  checkChoice("persist", persist, [true, false]);
  const folder = folderOf("stores", name);
  checkSecure();
  if (hasOpfs()) await opfsRoot("memoryStore()");
  if (persist) askToPersist();
  // Bundlers look for exactly the second form.
  const worker = workerURL
    ? new Worker(workerURL, { type: "module" })
    : new Worker(new URL("./store-worker.js", import.meta.url), { type: "module" });
  const driver = tabDriver(folder, worker);
  return sqlStore(driver, {
    name: `"${name}"`,
    checksLock: true,
    configure: async () => void (await driver.execute(sql`PRAGMA journal_mode = WAL`)),
    async wipe(depth) {
      if (depth === "all") await driver.execute(sql`VACUUM`);
      await driver.execute(sql`PRAGMA wal_checkpoint(TRUNCATE)`);
    },
  });
}
