// Carries out what is to become of one thread id.
import { addReminders } from "../../../core/journal/create-thread.js";
import { endOf, marksOf, writeMarks } from "../../../core/journal/elsewhere.js";
import type { Lease } from "../../../core/journal/lease.js";
import { scheduleIn, schedulesIn } from "../../../core/journal/schedules.js";
import { readRecent } from "../../../core/journal/snapshot.js";
import { type Ending, isRunMark, type Opening } from "../../../core/journal/turns.js";
import type { JsonObject } from "../../../core/json.js";
import type { Entry, Store, ThreadInfo } from "../../../core/ports/store.js";
import { NOTE, OWN_RECORDS, threadNamespace } from "../../../core/records/copies.js";
import { eraseThreads } from "../../../core/records/erasing-store.js";
import { eraseFromIndex } from "../../../core/records/index-keeper.js";
import { noteForInspector } from "../../../core/records/inspected.js";
import { noteOwner } from "../../../core/records/owners.js";
import { pagesOf, removeRecords } from "../../../core/records/pages.js";
import { addReminder } from "../../../core/records/reminders.js";
import type { Local } from "../kind.js";
import { tryLease } from "../leases.js";
import type { Traced } from "./family.js";
import { type StoredLine, writeDetails } from "./stored-family.js";

/** What is to become of one thread id. */
export interface Step {
  thread: string;
  old?: StoredLine;
  line?: Traced;
  /** Whether `line` is `old`, or continues it. */
  isKept: boolean;
  /** The entries to append, and the last that the thread has now. */
  entries: Entry[];
  last?: Entry;
  lease?: Lease;
}

/** What a step takes from the rest of its family. */
export interface Given {
  details: Readonly<Record<string, JsonObject>>;
  held: JsonObject;
  /** The thread here whose entries the new one begins with and takes the place of, if any. */
  forebear?: StoredLine;
}

/** If the entries live on in `heir`, so do the thread's signals and what was copied from it, such as memories. */
export async function remove(local: Local, step: Step, heir: string | undefined): Promise<boolean> {
  const { store } = local;
  const { thread } = step;
  for await (const page of heir ? pagesOf(store.records, threadNamespace(thread)) : []) {
    const carried = page.filter(([key, value]) => {
      const [keeper = "", id] = key.startsWith(NOTE) ? (value as string[]) : [];
      return key === "inbox" || (keeper && id !== thread && !keeper.startsWith(OWN_RECORDS));
    });
    await store.records.write(threadNamespace(heir as string), carried);
    await removeRecords(
      store.records,
      threadNamespace(thread),
      carried.map(([key]) => key),
    );
  }
  await eraseThreads(store, [thread], eraseFromIndex);
  Object.assign(local, { needsScan: true, needsWipe: true });

  // The lease went with the thread.
  await step.lease?.release();
  step.last = undefined;
  step.lease = step.line && (await tryLease(store, thread));
  return !step.line || (!!step.lease && !(await store.read(thread, { to: 1 })).length);
}

export async function write(store: Store, step: Step, line: Traced, { details, held, forebear }: Given) {
  const { thread, entries, last } = step;
  const old = step.isKept ? step.old : undefined;
  const oldEnd = old && endOf(old.length, last);
  const marks = forebear ? await marksOf(store, forebear.thread) : {};
  const arrived = entries.slice((forebear?.length ?? 0) - (old?.length ?? 0));
  await writeMarks(
    store,
    thread,
    { ...(oldEnd && { [oldEnd]: marks[oldEnd] }), [endOf(line.length, entries.at(-1) ?? last)]: line.holder },
    [...new Set([...(marks.schedules ?? []), ...schedulesIn(arrived).map((own) => scheduleIn(own).key)])],
  );
  const [had, has] = [old?.held ?? [], line.held ?? []];
  const added = has.filter((key) => !had.includes(key));
  if (added.length)
    await store.records.write(
      threadNamespace(thread),
      added.map((key) => [key, held[key]]),
    );
  const hash = line.details?.[1] ?? "";
  const hasOwnDetails =
    hash !== (old?.details?.[1] ?? "") &&
    (!hash || !!details[hash]) &&
    (await writeDetails(store, thread, details[hash] ?? {}, !!old));

  if (entries.length) await append(store, step, old?.length ?? 0);
  const erased = had.filter((key) => !has.includes(key));
  await removeRecords(store.records, threadNamespace(thread), erased);
  if (erased.length) await store.records.wipe?.("log");
  await noteForInspector(store.records, thread);
  return { hasOwnDetails };
}

/** How a store lists a thread that ends with these entries. */
export function listingOf(entries: readonly Entry[]): Omit<ThreadInfo, "thread"> {
  const mark = entries.findLast(isRunMark);
  const status = mark?.type === "run.end" ? (mark.data as unknown as Ending).status : "running";
  return { status, createdAt: entries[0]?.at ?? 0, updatedAt: entries.at(-1)?.at ?? 0 };
}

async function append(store: Store, { thread, entries, lease }: Step, position: number): Promise<void> {
  const { owner } = (entries.findLast(({ type, scope }) => type === "run.start" && !scope)?.data ??
    {}) as Partial<Opening>;
  if (owner !== undefined) await noteOwner(store, thread, owner);
  const { status, ...times } = listingOf(entries);
  await lease?.append({ position, entries, status, times });
  // A device that takes a sleeping thread over must have its reminder, and so must a thread that has moved.
  if (status === "paused" || (!position && schedulesIn(entries).length)) await remind(store, thread);
  // The reminder of a turn that came due while another device had the thread was dropped.
  else if (position && status !== "running") await remindIfDue(store, thread);
}

async function remind(store: Store, thread: string): Promise<void> {
  const { entries, snapshot } = await readRecent(store, thread);
  await addReminders(store, thread, [...(snapshot?.kept ?? []), ...entries]);
}

async function remindIfDue(store: Store, thread: string): Promise<void> {
  const { entries, snapshot } = await readRecent(store, thread);
  const [next] = schedulesIn(snapshot?.kept ?? [], entries);
  if (next && scheduleIn(next).at <= Date.now()) await addReminder(store, thread, Date.now());
}

/** Keeps runs here from going on with the thread as it now ends, or with no `holder` lets them. */
export async function mark(
  store: Store,
  { thread, old, last }: Step,
  holder?: Traced["holder"],
): Promise<void> {
  const ends = holder ? { [endOf(old?.length ?? 0, last)]: holder } : {};
  await writeMarks(store, thread, ends, (await marksOf(store, thread)).schedules);
  if (!holder) await remind(store, thread);
}
