// One store as a side of a sync.
import { ulid } from "ulid";
import { sleep, withAbort } from "../../core/async.js";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { storeFailure } from "../../core/journal/store-failures.js";
import { getOwn } from "../../core/json.js";
import type { Store } from "../../core/ports/store.js";
import { wipe } from "../../core/records/erasing-store.js";
import { namespacesOf } from "../../core/records/namespaces.js";
import { DEVICE, DEVICE_KEY } from "../../core/records/touched.js";
import { stopwatch } from "../../core/time.js";
import { Catalog, partsOf } from "./catalog.js";
import { checkUnlocked } from "./encryption/encrypted.js";
import type { Kind, Local, SyncResult } from "./kind.js";
import { withLeases } from "./leases.js";
import { Sources } from "./sources.js";
import { THREAD } from "./threads/stored-family.js";
import { Threads } from "./threads/threads.js";
import { entryPlace } from "./values/entries.js";
import { filePlace } from "./values/files.js";
import { DEVICES, recordPlace } from "./values/records.js";
import { Values } from "./values/values.js";

const LEASE = "victor.sync";
/** On a store that answers at once, no timer fires unless the sync stands back. */
const PAUSE_EVERY_MS = 50;

/** `isNew` lasts until the first scan is complete. */
type Device = { id: string; isNew?: true };

const newDevice = (): Device => ({ id: ulid().slice(-10), isNew: true });

export const emptyResult = (): SyncResult => ({
  sent: 0,
  received: 0,
  branched: [],
  keptTwice: [],
  waiting: [],
  withheld: [],
});

export class Replica implements Local {
  needsScan = true;
  needsWipe = false;
  count = () => {};
  readonly #kinds: Record<string, Kind>;
  readonly sources: Sources;
  #namespaces: string[] = [];
  #sincePause = stopwatch();

  constructor(
    readonly store: Store,
    readonly catalog: Catalog,
    private identity: Device,
    readonly result: SyncResult,
    readonly signal: AbortSignal,
  ) {
    this.sources = new Sources(store, catalog);
    const places = [filePlace(store.records), recordPlace(store.records), entryPlace(this)];
    const values = places.map(
      (place) => [place.kind, new Values(this, place, () => this.#namespaces)] as const,
    );
    // Threads come last, so that the memories which they name are in the catalog.
    this.#kinds = {
      ...Object.fromEntries(values),
      [THREAD]: new Threads(this),
    };
    catalog.beforeSave = async () => {
      for (const place of places) await place.finish?.();
    };
  }

  get device(): string {
    return this.identity.id;
  }

  get isInherited(): boolean {
    return !!this.identity.isNew;
  }

  async pause(): Promise<void> {
    this.signal.throwIfAborted();
    if (this.#sincePause() < PAUSE_EVERY_MS) return;
    await sleep(0, this.signal);
    this.#sincePause = stopwatch();
  }

  /** The code for an item that came from the other side. It throws if this version cannot take the item. */
  kindOf(key: string, head?: unknown): Kind {
    try {
      const kind = getOwn(this.#kinds, partsOf(key)[0]);
      if (!kind) throw new Error("It is of an unknown kind.");
      if (head !== undefined) kind.check(key, head);
      return kind;
    } catch (cause) {
      const message = `The other side has ${key.slice(0, 200)}, which this version cannot read. Upgrade victor-edge. (${messageOf(cause)})`;
      throw new VictorError("unsupported_format", message, { cause });
    }
  }

  async scan(): Promise<void> {
    this.needsScan = false;
    this.#namespaces = [...new Set([...(await namespacesOf(this.store.records)), DEVICES])];
    for (const [name, kind] of Object.entries(this.#kinds)) {
      if (name === THREAD) this.sources.startScan();
      await kind.scan();
    }
    if (!this.identity.isNew) return;
    this.identity = { id: this.device };
    await this.store.records.write(DEVICE, [[DEVICE_KEY, this.identity]]);
  }
}

async function identityOf({ records }: Store): Promise<Device> {
  return ((await records.get(DEVICE, DEVICE_KEY)) ??
    (await records.update(DEVICE, DEVICE_KEY, (current) => current ?? newDevice()))) as Device;
}

/** Two stores with one id are a database and its copy, and the copy becomes a device of its own. */
async function tellApart(store: Store, other: Store): Promise<void> {
  const own = await identityOf(store);
  if (own.id !== (await identityOf(other)).id) return;
  const probe = ulid();
  await other.records.write(DEVICE, [[probe, true]]);
  const isOne = await store.records.get(DEVICE, probe);
  await other.records.write(DEVICE, [
    [probe, undefined],
    [DEVICE_KEY, isOne ? own : newDevice()],
  ]);
  if (isOne) throw invalidArgument("sync() was given the same store twice.");
}

/** Runs `work` while no other sync uses these stores. */
export async function withReplicas<T>(
  stores: readonly Store[],
  result: SyncResult,
  signal: AbortSignal | undefined,
  work: (...replicas: Replica[]) => Promise<T>,
): Promise<T> {
  try {
    signal?.throwIfAborted();
    for (const store of stores) await checkUnlocked(store);
    if (stores[1]) await tellApart(stores[0] as Store, stores[1]);
    return await withAbort([signal], (controller) => {
      const onLost = () =>
        controller.abort(
          new VictorError("busy", "Another sync has taken over this store.", { retryable: true }),
        );
      return withLeases(stores, LEASE, { signal, onLost }, async () => {
        const replicas: Replica[] = [];
        for (const store of stores)
          replicas.push(
            new Replica(
              store,
              await Catalog.load(store.records),
              await identityOf(store),
              result,
              controller.signal,
            ),
          );
        const end = async () => {
          for (const { catalog, needsWipe, store } of replicas) {
            await catalog.save();
            catalog.beforeSave = undefined;
            if (needsWipe) await wipe(store);
          }
        };
        const value = await work(...replicas).catch(async (error) => {
          // What came before the failure is kept, unless the store is no longer ours.
          if (!controller.signal.aborted || signal?.aborted) await end().catch(() => {});
          throw error;
        });
        await end();
        return value;
      });
    });
  } catch (error) {
    throw signal?.aborted ? signal.reason : storeFailure(error);
  }
}
