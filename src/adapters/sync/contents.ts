// Finding all that a store holds.
import { invalidArgument } from "../../core/errors.js";
import type { Store } from "../../core/ports/store.js";
import { namespacesOf } from "../../core/records/namespaces.js";
import { DEVICE } from "../../core/records/touched.js";

export function checkStore(store: Store): Store {
  if (!store?.lease) throw invalidArgument("That is not a store. Did you await openStore() or encrypted()?");
  return store;
}

/** Whether a store has no thread and no record. */
export async function isEmpty(store: Store): Promise<boolean> {
  if ((await store.list({ limit: 1 })).length) return false;
  for (const namespace of new Set([...(await namespacesOf(store.records)), DEVICE]))
    if ((await store.records.list(namespace, { limit: 1 })).length) return false;
  return true;
}
