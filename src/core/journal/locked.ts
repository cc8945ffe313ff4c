// An encrypted database looks like any other to a program that has forgotten to unlock it.
import type { Json } from "../json.js";
import type { Store } from "../ports/store.js";
import { SEALED, storeLocked } from "./entry.js";

/** Where an encrypted store keeps its lock. */
export const LOCK = ["victor.encryption", "lock"] as const;

/** The store, which takes only sealed entries and records if it had a lock when it was opened. */
export async function keptSealed(store: Store): Promise<Store> {
  const { records } = store;
  if (!(await records.get(...LOCK))) return store;
  const checked = <Value extends Json | undefined>(namespace: string, value: Value) => {
    if (namespace === LOCK[0] || value === undefined || typeof value === "string") return value;
    throw storeLocked();
  };
  return {
    ...store,
    async append(thread, commit) {
      if (commit.entries.some(({ type }) => type !== SEALED)) throw storeLocked();
      return store.append(thread, commit);
    },
    records: {
      ...records,
      write: async (namespace, changes) =>
        records.write(
          namespace,
          Array.from(changes, ([key, value]) => [key, checked(namespace, value)]),
        ),
      update: (namespace, key, change) =>
        records.update(namespace, key, (current) => checked(namespace, change(current))),
    },
  };
}
