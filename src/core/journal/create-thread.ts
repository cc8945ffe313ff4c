import { VictorError } from "../errors.js";
import type { Entry, Store } from "../ports/store.js";
import { noteOwner } from "../records/owners.js";
import { addReminder } from "../records/reminders.js";
import { HeldValues } from "./held.js";
import { Lease } from "./lease.js";
import { scheduleIn, schedulesIn } from "./schedules.js";
import { withStoreRetries } from "./store-failures.js";
import { awaitedOf, questionsOf, turnsOf } from "./turns.js";

/** Stores `entries` as a new thread, all or none. Forks and imports are made this way. */
export async function createThread(store: Store, thread: string, entries: readonly Entry[]): Promise<string> {
  const lease = new Lease(store, thread);
  await lease.acquire({});
  try {
    if ((await store.read(thread, { to: 1 })).length) {
      throw new VictorError("thread_exists", `Thread "${thread}" exists already. Choose another id.`);
    }
    const { owner, ending } = turnsOf({ path: "", entries }).at(-1) ?? {};
    if (owner !== undefined) await noteOwner(store, thread, owner);
    const stored = await new HeldValues(store, thread).put(entries, 0);
    await lease.append({ position: 0, entries: stored, status: ending?.status ?? "running", release: true });
    // Afterwards, since a reminder for a thread that is not there would be dropped.
    await addReminders(store, thread, entries);
    return thread;
  } finally {
    await lease.release();
  }
}

/** Sets a reminder for each time that a thread waits for. `entries` must hold its latest turn. */
export async function addReminders(store: Store, thread: string, entries: readonly Entry[]): Promise<void> {
  const { pending = [] } = turnsOf({ path: "", entries }).at(-1)?.ending ?? {};
  const { waits = [] } = awaitedOf(pending, questionsOf(entries));
  const times = [
    ...waits.flatMap(({ wakeAt }) => wakeAt ?? []),
    ...schedulesIn(entries).map((own) => scheduleIn(own).at),
  ];
  for (const at of new Set(times)) await withStoreRetries(() => addReminder(store, thread, at));
}
