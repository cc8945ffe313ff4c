// The signals that wait for a thread. They are a record, since whoever sends one does not hold the thread's
// lease. A run takes one by writing it into the journal, and removes it here afterwards.
import { ulid } from "ulid";
import { digestOf } from "../digest.js";
import { invalidArgument, VictorError } from "../errors.js";
import { type Json, toJson } from "../json.js";
import type { Store } from "../ports/store.js";
import { threadNamespace } from "../records/copies.js";
import { throwStoreFailure, withStoreRetries } from "./store-failures.js";

const KEY = "inbox";
const MAX_WAITING = 1000;
const KEYS_KEPT = 1000;

export type Signal = { id: string; name: string; value: Json; at: number };
type Inbox = { waiting: Signal[]; keys: string[] };

const inboxIn = (stored: Json | undefined) => (stored ?? { waiting: [], keys: [] }) as Inbox;

export function checkSignalName(name: string): void {
  if (typeof name !== "string" || !name || name.length > 200)
    throw invalidArgument('The name of a signal is text of 1 to 200 characters, such as "paid".');
}

/** Does nothing if the thread has had this name with this key. */
export async function addSignal(store: Store, thread: string, name: string, value: unknown, key?: string) {
  checkSignalName(name);
  const id = ulid();
  const signal: Signal = {
    id,
    name,
    value: toJson(value ?? null, "The signal's value") as Json,
    at: Date.now(),
  };
  // One with no key gets one, so that a write that is tried again counts once.
  const digest = await digestOf([name, key ?? id]);
  await withStoreRetries(() =>
    store.records.update(threadNamespace(thread), KEY, (stored) => {
      const { waiting, keys } = inboxIn(stored);
      if (keys.includes(digest)) return stored;
      if (waiting.length >= MAX_WAITING)
        throw new VictorError(
          "too_many_signals",
          `${MAX_WAITING} signals wait for thread "${thread}", and it takes none of them.`,
        );
      return { waiting: [...waiting, signal], keys: [...keys, digest].slice(-KEYS_KEPT) };
    }),
  );
}

/** The oldest first. */
export async function signalsFor(store: Store, thread: string): Promise<Signal[]> {
  return inboxIn(await store.records.get(threadNamespace(thread), KEY).catch(throwStoreFailure)).waiting;
}

export async function removeSignals(store: Store, thread: string, ids: ReadonlySet<string>): Promise<void> {
  if (!(await signalsFor(store, thread)).some(({ id }) => ids.has(id))) return;
  await withStoreRetries(() =>
    store.records.update(threadNamespace(thread), KEY, (stored) => {
      const { waiting, keys } = inboxIn(stored);
      return stored && { waiting: waiting.filter(({ id }) => !ids.has(id)), keys };
    }),
  );
}
