import { invalidArgument } from "../../core/errors.js";
import { checkOptions, pick } from "../../core/options.js";
import type { Store } from "../../core/ports/store.js";
import { partsOf } from "./catalog.js";
import { checkStore } from "./contents.js";
import { checkDeviceName, nameDevice } from "./devices.js";
import { encryptionOf, isEncrypted } from "./encryption/encrypted.js";
import { checkSecret, type Secret } from "./encryption/lock.js";
import { exchangeWithHub } from "./hub/exchange.js";
import { HubLink, type HubOptions } from "./hub/link.js";
import type { SyncResult } from "./kind.js";
import { pullFromStore } from "./pull.js";
import { emptyResult, type Replica, withReplicas } from "./replica.js";

/** A round is repeated if it made a copy, or another device came first. */
const MAX_ROUNDS = 6;
const FOR_HUBS = ["headers", "fetch", "passphrase", "key"] as const;
export const SYNC_OPTIONS = [...FOR_HUBS, "device", "signal", "onProgress"] as const;

/**
 * The options of `sync()`. A `passphrase` or `key` encrypts what a hub gets from a store that is itself in the
 * clear. An encrypted store uses its own.
 */
export interface SyncOptions extends HubOptions, Secret {
  /** What other devices call this one, such as "Laptop". It stays until you give another. */
  device?: string;
  /** Ends the sync. What has been moved stays, and the next sync goes on from there. */
  signal?: AbortSignal;
  /** Called each time that something has been sent or received. */
  onProgress?(progress: { sent: number; received: number }): void;
}

/**
 * Gives two stores each other's threads, files, memories, indexed documents and shared state. `other` is a store,
 * or the address of an app that was made with `createApp({ sync: true })`. Only what a side lacks is moved, and
 * no change is lost: what both sides changed is kept twice.
 *
 * @example
 * ```ts
 * import { openStore } from "victor-edge/node";
 * import { sync } from "victor-edge/sync";
 *
 * const { sent, received, branched } = await sync(await openStore("laptop.db"), await openStore("stick.db"));
 * ```
 */
export async function sync(
  store: Store,
  other: Store | string | URL,
  options: SyncOptions = {},
): Promise<SyncResult> {
  checkOptions("sync()", options, SYNC_OPTIONS);
  return syncer(store, other, options)(options.signal);
}

/** Checks the arguments, and returns a function that syncs. It keeps a hub's key from one call to the next. */
export function syncer(store: Store, other: Store | string | URL, options: SyncOptions) {
  checkStore(store);
  checkDeviceName(options.device);
  const isHub = typeof other === "string" || other instanceof URL;
  const [misplaced] = isHub ? [] : Object.keys(pick(options, FOR_HUBS));
  if (misplaced)
    throw invalidArgument(`"${misplaced}" is for a hub. To open an encrypted store, use encrypted().`);
  // One that is given and undefined is a variable that was not set, which must not send anything in the clear.
  const given = "passphrase" in options || "key" in options ? checkSecret("sync()", options) : undefined;
  const link = isHub ? new HubLink(other, options, () => given ?? encryptionOf(store)?.secret) : undefined;
  const stores = isHub ? [store] : [store, checkStore(other)];

  return (signal: AbortSignal | undefined): Promise<SyncResult> => {
    const result = emptyResult();
    const counter = (side: "sent" | "received") => () => {
      result[side]++;
      options.onProgress?.({ sent: result.sent, received: result.received });
    };
    return withReplicas(stores, result, signal, async (...replicas) => {
      const [own, theirs] = replicas as [Replica, Replica];
      if (link && !link.secret() && (await isEncrypted(store)))
        throw invalidArgument(
          "This store is encrypted, and its wrapper hides the key. Give sync() its `passphrase` or `key`.",
        );
      for (const replica of replicas) replica.count = counter(replica === own ? "received" : "sent");
      for (const replica of replicas) await nameDevice(replica, replica === own ? options.device : undefined);

      let left: string[] = [];
      for (let round = 0, isOver = false; round < MAX_ROUNDS && !isOver; round++) {
        for (const replica of replicas) if (replica.needsScan) await replica.scan();
        const before = left;
        left = link ? await exchangeWithHub(own, link, counter("sent")) : await exchange(own, theirs);
        // What is left twice in a row is in use.
        isOver = !replicas.some(({ needsScan }) => needsScan) && left.every((key) => before.includes(key));
      }
      result.waiting = [...new Set(left.map((key) => partsOf(key).at(-1) as string))];
      result.withheld = [...new Set(result.withheld)];
      return result;
    });
  };
}

/** Each side's catalog is stored before the other reads it, so that neither can forget a version that it has shown. */
async function exchange(own: Replica, theirs: Replica): Promise<string[]> {
  await theirs.catalog.save();
  const left = await pullFromStore(own, theirs);
  await own.catalog.save();
  return [...left, ...(await pullFromStore(theirs, own))];
}
