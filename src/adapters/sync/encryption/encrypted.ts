import { randomBytes } from "@noble/hashes/utils.js";
import { invalidArgument } from "../../../core/errors.js";
import { storeLocked } from "../../../core/journal/entry.js";
import { LOCK } from "../../../core/journal/locked.js";
import type { Json } from "../../../core/json.js";
import { checkOptions } from "../../../core/options.js";
import type { Records, Store } from "../../../core/ports/store.js";
import { deletePlainly, erasingStore, wipe } from "../../../core/records/erasing-store.js";
import { eraseFromIndex } from "../../../core/records/index-keeper.js";
import { checkStore, isEmpty } from "../contents.js";
import { Cipher, KEY_BYTES } from "./cipher.js";
import { checkSecret, type Lock, lockUp, type Secret, unlock } from "./lock.js";
import { hidesKeys, Sealed } from "./sealed.js";

/** What the lock reads as from inside, also through a wrapper that a program has put around the store. */
const OPEN = "open";
const ENCRYPTION = /* @__PURE__ */ Symbol.for("victor-edge.encryption");

export interface Encryption {
  /** The store underneath. */
  readonly inner: Store;
  readonly key: Uint8Array;
  secret: Secret;
  /** Is new each time that the passphrase changes. */
  change?: string;
}

/** It is a function, so that logging a store shows no key. */
type Holder = { [ENCRYPTION]?: () => Encryption };

export const encryptionOf = (store: Store) => (store as Holder)[ENCRYPTION]?.();

/** Whether a store holds encrypted data. It may be the one that `encrypted()` returned, or the one underneath. */
export async function isEncrypted(store: Store): Promise<boolean> {
  return (await checkStore(store).records.get(...LOCK)) !== undefined;
}

/** Whether it is an encrypted store that has not been opened with its secret. */
export const isLocked = async (store: Store) =>
  ((await checkStore(store).records.get(...LOCK)) ?? OPEN) !== OPEN;

export async function checkUnlocked(store: Store): Promise<void> {
  if (await isLocked(store)) throw storeLocked();
}

/**
 * Wraps a store, so that all its entries and records are encrypted. The store must be new, or encrypted already.
 * A wrong secret throws `wrong_key`, and reading data that was changed or moved throws `tampered`.
 *
 * @example
 * ```ts
 * import { openStore } from "victor-edge/node";
 * import { encrypted } from "victor-edge/sync";
 *
 * const store = await encrypted(await openStore("notes.db"), { passphrase: "seven otters paddle north" });
 * ```
 */
export async function encrypted(store: Store, options: Secret): Promise<Store> {
  checkOptions("encrypted()", options, ["passphrase", "key"]);
  const secret = checkSecret("encrypted()", options);
  if (checkStore(store).shared)
    throw invalidArgument(
      "encrypted() cannot wrap a store that shares its records with other Durable Objects.",
    );
  let [lock, key] = [await store.records.get(...LOCK), undefined as Uint8Array | undefined];
  if (lock === OPEN) throw invalidArgument("This store is encrypted and open already.");
  if (!lock) {
    // Another process may have made the lock, and written, since it was read.
    if (!(await isEmpty(store)) && !(await isEncrypted(store)))
      throw invalidArgument(
        "This store holds data in the clear. Copy that into a new encrypted store with restore(newStore, await backup(store)), and delete the old one.",
      );
    const made = randomBytes(KEY_BYTES);
    const own = await lockUp(made, secret);
    lock = await store.records.update(...LOCK, (current) => current ?? own);
    if (lock === own) key = made;
  }
  key ??= await unlock(lock as Lock, secret, "this store");
  const encryption: Encryption = { inner: store, key, secret, change: (lock as { change?: string }).change };
  const outer = erasingStore(wrap(store, new Sealed(new Cipher(key))), eraseFromIndex);
  return Object.assign(outer, { [ENCRYPTION]: () => encryption });
}

/**
 * Gives an encrypted store a new passphrase or key. It is quick, since the data is not written again. The store's
 * hubs get the new one at their next sync.
 */
export async function changePassphrase(store: Store, options: Secret): Promise<void> {
  checkOptions("changePassphrase()", options, ["passphrase", "key"]);
  const [secret, encryption] = [checkSecret("changePassphrase()", options), encryptionOf(checkStore(store))];
  if (!encryption) throw invalidArgument("changePassphrase() needs the store that encrypted() returned.");
  const lock = await lockUp(encryption.key, secret);
  await encryption.inner.records.write(LOCK[0], [[LOCK[1], { ...lock, change: lock.iv }]]);
  Object.assign(encryption, { secret, change: lock.iv });
  await wipe(encryption.inner);
}

function wrap(inner: Store, sealed: Sealed): Store {
  return {
    lease: (thread, lease) => inner.lease(thread, lease),
    renew: (thread, epoch, ttlMs) => inner.renew(thread, epoch, ttlMs),
    async append(thread, commit) {
      const entries = sealed.sealEntries(thread, commit.position, commit.entries);
      return inner.append(thread, { ...commit, entries });
    },
    async read(thread, range) {
      const from = range?.from ?? 0;
      return (await inner.read(thread, range)).map((entry, index) =>
        sealed.openEntry(thread, from + index, entry),
      );
    },
    list: (query) => inner.list(query),
    async delete(thread) {
      await deletePlainly(inner, thread);
      sealed.forget();
    },
    records: wrapRecords(inner.records, sealed),
    close: () => inner.close(),
  };
}

function wrapRecords(inner: Records, sealed: Sealed): Records {
  const open = (namespace: string, storedKey: string, value: Json | undefined) =>
    value === undefined ? undefined : sealed.openRecord(namespace, storedKey, value)[1];
  return {
    async get(namespace, key) {
      if (namespace === LOCK[0]) return OPEN;
      const storedKey = sealed.storedKey(namespace, key);
      return open(namespace, storedKey, await inner.get(namespace, storedKey));
    },
    async list(namespace, query = {}) {
      const { prefix = "", after, limit } = query;
      // Hidden keys are in no order, so all that may fit are read.
      const asked = hidesKeys(namespace)
        ? { prefix: sealed.storedKey(namespace, prefix.replace(/[^/:]+$/, "")) }
        : query;
      const found = (await inner.list(namespace, asked)).map((record) =>
        sealed.openRecord(namespace, ...record),
      );
      if (asked === query) return found;
      return found
        .filter(([key]) => key.startsWith(prefix) && (after === undefined || key > after))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .slice(0, limit);
    },
    write: async (namespace, changes) =>
      inner.write(
        namespace,
        Array.from(changes, ([key, value]) => [
          sealed.storedKey(namespace, key),
          sealed.sealRecord(namespace, key, value),
        ]),
      ),
    async update(namespace, key, change) {
      const storedKey = sealed.storedKey(namespace, key);
      let value: ReturnType<typeof change> | undefined;
      await inner.update(namespace, storedKey, (current) => {
        value = change(open(namespace, storedKey, current));
        return sealed.sealRecord(namespace, key, value);
      });
      return value as ReturnType<typeof change>;
    },
    wipe: inner.wipe && (async (depth) => inner.wipe?.(depth)),
    namespaces:
      inner.namespaces && (async () => ((await inner.namespaces?.()) ?? []).filter((own) => own !== LOCK[0])),
  };
}
