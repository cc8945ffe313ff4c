import { type Store, sharedRecordsOf } from "../ports/store.js";
import { ELSEWHERE, eraseNoted, type StoredEraser, spareShared, threadNamespace } from "./copies.js";

/** For each `delete` that erases copies too, the one that removes only the thread. */
const plainDeletes = /* @__PURE__ */ new WeakMap<Store["delete"], Store["delete"]>();

/** The store with a `delete` that also erases what was copied from the thread. */
export function erasingStore(plain: Store, eraseStored?: StoredEraser): Store {
  const store: Store = {
    ...plain,
    async delete(thread) {
      await eraseThreads(plain, [thread], eraseStored);
      await wipe(plain);
    },
  };
  plainDeletes.set(store.delete, plain.delete);
  return store;
}

/** Removes a thread's entries, and leaves its records and copies. */
export function deletePlainly(store: Store, thread: string): Promise<void> {
  return (plainDeletes.get(store.delete) ?? store.delete).call(store, thread);
}

/** Deletes threads with their copies, from any store. Call `wipe` afterwards. */
export async function eraseThreads(store: Store, threads: readonly string[], eraseStored?: StoredEraser) {
  const eraseCopies = (spared?: string) =>
    eraseNoted(store, store.records, threads.map(threadNamespace), eraseStored, spared);
  await spareShared(store.records, threads);
  // The copies go first, so that a crash leaves a thread that can be seen and deleted again.
  await eraseCopies(ELSEWHERE);
  for (const thread of threads) await deletePlainly(store, thread);
  // A run that was under way may have made another meanwhile.
  await eraseCopies();
}

export async function wipe(store: Store): Promise<void> {
  for (const records of new Set([store.records, sharedRecordsOf(store)])) await records.wipe?.("all");
}
