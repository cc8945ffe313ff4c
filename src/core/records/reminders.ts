// Which threads need a look, and when. The keys begin with the time, so those that are due come first. A
// reminder only points at a thread, whose journal says what is due. One too many costs a read and nothing else.
import { ulid } from "ulid";
import type { Store } from "../ports/store.js";
import { dropNote, OWN_RECORDS, threadNamespace, writeNote } from "./copies.js";
import { pagesOf } from "./pages.js";

const NAMESPACE = "victor.reminders";
const KEEPER = OWN_RECORDS + NAMESPACE;
const TIME_DIGITS = 16;

export interface Reminder {
  key: string;
  thread: string;
  at: number;
}

const timeOf = (key: string) => Number(key.slice(0, TIME_DIGITS));

export async function addReminder({ records }: Store, thread: string, at: number): Promise<Reminder> {
  const key = `${Math.max(at, 0)}`.padStart(TIME_DIGITS, "0") + ulid();
  await writeNote(records, threadNamespace(thread), KEEPER, key);
  await records.write(NAMESPACE, [[key, thread]]);
  return { key, thread, at };
}

export async function dropReminder({ records }: Store, { key, thread }: Reminder): Promise<void> {
  await records.write(NAMESPACE, [[key, undefined]]);
  await dropNote(records, threadNamespace(thread), KEEPER, key);
}

/** The time of the first reminder, if there is one. */
export async function nextReminderAt({ records }: Store): Promise<number | undefined> {
  const [first] = await records.list(NAMESPACE, { limit: 1 });
  return first && timeOf(first[0]);
}

/** The reminders up to `now`, a page at a time. */
export async function* remindersDue(store: Store, now: number): AsyncGenerator<Reminder[]> {
  if (((await nextReminderAt(store)) ?? Infinity) > now) return;
  for await (const page of pagesOf(store.records, NAMESPACE)) {
    const all = page.map(([key, thread]) => ({ key, thread: thread as string, at: timeOf(key) }));
    const due = all.filter(({ at }) => at <= now);
    yield due;
    if (due.length < all.length) return;
  }
}
