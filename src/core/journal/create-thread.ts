import { VictorError } from "../errors.js";
import type { Store } from "../ports/store.js";
import type { Entry } from "./entry.js";
import { Lease } from "./lease.js";
import { turnsOf } from "./turns.js";

/** Stores `entries` as a new thread, all or none. Forks and imports are made this way. */
export async function createThread(store: Store, thread: string, entries: readonly Entry[]): Promise<string> {
  const lease = new Lease(store, thread);
  await lease.acquire({});
  try {
    if ((await store.read(thread, { to: 1 })).length) {
      throw new VictorError("thread_exists", `Thread "${thread}" exists already. Choose another id.`);
    }
    const status = turnsOf({ path: "", entries }).at(-1)?.ending?.status ?? "running";
    await lease.append({ position: 0, entries, status, release: true });
    return thread;
  } finally {
    await lease.release();
  }
}
