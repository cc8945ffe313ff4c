import type { Store } from "../../../core/ports/store.js";
import { eraseNoted, type Keeper, noteCopy, threadNamespace } from "../../../core/records/copies.js";

export async function hasThread(store: Store, thread: string): Promise<boolean> {
  return (await store.read(thread, { to: 1 })).length > 0;
}

/**
 * Notes a checkpoint, so that it is deleted with its thread. A thread can be deleted while its model
 * answers. Then the checkpoint is erased now, and the result is false.
 */
export async function noteCheckpoint(
  store: Store,
  thread: string,
  keeper: Keeper,
  id: string,
): Promise<boolean> {
  await noteCopy(store, thread, keeper, id);
  if (await hasThread(store, thread)) return true;
  await eraseNoted(store, store.records, [threadNamespace(thread)]);
  return false;
}
