// Makes a store's threads what a merge says that they should be. A crash at any point loses no entry: a thread is
// removed only once its entries stand under another name, and no two copies of it can both be continued.
import { addReminders } from "../../../core/journal/create-thread.js";
import { endOf, marksOf, writeMarks } from "../../../core/journal/elsewhere.js";
import type { Lease } from "../../../core/journal/lease.js";
import { readRecent } from "../../../core/journal/snapshot.js";
import { type Ending, isRunMark, type Opening } from "../../../core/journal/turns.js";
import type { JsonObject } from "../../../core/json.js";
import type { Entry, Store, ThreadInfo } from "../../../core/ports/store.js";
import { NOTE, OWN_RECORDS, threadNamespace } from "../../../core/records/copies.js";
import { eraseThreads } from "../../../core/records/erasing-store.js";
import { eraseFromIndex } from "../../../core/records/index-keeper.js";
import { noteOwner } from "../../../core/records/owners.js";
import { pagesOf, removeRecords } from "../../../core/records/pages.js";
import { partsOf } from "../catalog.js";
import { isSame } from "../hash.js";
import type { Local } from "../kind.js";
import { tryLease } from "../leases.js";
import { type Deletion, mergeFamily, partingOf, type Traced, threadOf } from "./family.js";
import {
  detailsOf,
  entriesOf,
  familyIn,
  heldBy,
  type StoredLine,
  setFamily,
  stampOf,
  writeDetails,
} from "./stored-family.js";
import { cutTo, extended } from "./trail.js";

/** The other side's version of a family. Each line has the entries at its end that no line here has. */
export interface Incoming {
  lines: (Traced & { tail: readonly Entry[] })[];
  deleted: readonly Deletion[];
  details: Readonly<Record<string, JsonObject>>;
  held: JsonObject;
}

/** What is to become of one thread id. */
interface Step {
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

const NOTHING: Incoming = { lines: [], deleted: [], details: {}, held: {} };

/** Returns false if a thread is in use or has just changed. The family is then left for later. */
export async function settle(local: Local, key: string, incoming = NOTHING): Promise<boolean> {
  const { store, catalog, device } = local;
  const [[, root], family] = [partsOf(key), familyIn(catalog, key)];
  const merged = mergeFamily([...family.lines, ...incoming.lines], [...family.deleted, ...incoming.deleted]);
  const isMine = ({ holder }: Traced) => holder[1] === device;
  const all = stepsOf(root, family.lines, merged.lines);
  const steps = all.filter(({ old, line, isKept }) => {
    const looks = (own: Traced) => [own.length, own.holder, own.details?.[1], own.held];
    return !(isKept && old && line && isSame(looks(old), looks(line)) && !old.isMarked === isMine(line));
  });
  const save = (isMarked: (line: Traced, step: Step) => boolean, isUnsettled?: true) => {
    const lines = merged.lines.map((line) => {
      const step = all.find((own) => own.line === line) as Step;
      const stamp = step.entries.length ? stampOf(listingOf(step.entries)) : step.old?.stamp;
      return { ...line, thread: step.thread, stamp, isMarked: isMarked(line, step) || undefined };
    });
    return setFamily(catalog, key, { lines, deleted: merged.deleted, isUnsettled });
  };

  try {
    for (const step of steps) if (!(await prepare(local, step, family.lines, incoming))) return false;
    const details = steps.length ? { ...(await detailsOf(store, family.lines)), ...incoming.details } : {};
    const held = steps.length ? { ...incoming.held, ...(await heldBy(store, family.lines)) } : {};
    const heirOf = ({ old }: Step) =>
      old && all.find(({ line }) => line?.trail.startsWith(old.trail))?.thread;

    const moving = steps.filter((step) => !step.isKept && heirOf(step));
    // A change that adds no entry leaves the thread's time as it is, so after a crash a scan would pass it over.
    if (moving.length || steps.some(({ isKept, entries }) => isKept && !entries.length)) {
      await setFamily(catalog, key, {
        ...family,
        moving: moving.map(({ thread }) => thread),
        isUnsettled: true,
      });
      await catalog.save();
      for (const { thread, old, last } of moving)
        await writeMarks(store, thread, { [endOf(old?.length ?? 0, last)]: old?.holder });
    }
    for (const step of steps) {
      if (step.old && !step.isKept && !(await remove(local, step, heirOf(step)))) return false;
      if (step.line) await write(store, step, step.line, details, held);
    }

    // Runs here may go on with a thread only once the catalog has it, or a deletion could be missed.
    const mine = steps.filter(({ line }) => line && isMine(line));
    if (mine.length) {
      await save((line, step) => steps.includes(step) || !isMine(line), true);
      await catalog.save();
      for (const { thread } of mine) await release(store, thread);
    }
    await save((line) => !isMine(line));
  } finally {
    for (const { lease } of steps) await lease?.release();
  }

  for (const { thread, old, line, isKept, entries } of steps) {
    if (!isKept || entries.length || old?.details?.[1] !== line?.details?.[1]) local.count();
    const isKnown = local.result.branched.some(({ branch }) => branch === thread);
    const isNew = !isKept && line?.branch && !incoming.lines.some(({ branch }) => branch === line.branch);
    if (isNew && !isKnown) local.result.branched.push({ thread: root, branch: thread });
  }
  return true;
}

/** A line only ever moves to a later parting, so in this order each is written before its old place is cleared. */
function stepsOf(root: string, before: readonly StoredLine[], after: readonly Traced[]): Step[] {
  const branches = [...new Set([...before, ...after].map(({ branch }) => branch))];
  return branches
    .sort((a, b) => partingOf(b) - partingOf(a))
    .map((branch) => {
      const [old, line] = [
        before.find((own) => own.branch === branch),
        after.find((own) => own.branch === branch),
      ];
      const isKept = !!old && !!line?.trail.startsWith(old.trail);
      return { thread: old?.thread ?? threadOf(root, branch), old, line, isKept, entries: [] };
    });
}

/** Takes the thread's lease, makes sure that it is as the catalog says, and reads all that it will get. */
async function prepare(local: Local, step: Step, stored: readonly StoredLine[], incoming: Incoming) {
  const { store } = local;
  const { thread, old, line, isKept } = step;
  step.lease = await tryLease(store, thread);
  if (!step.lease) return false;
  const from = old ? old.length - 1 : 0;
  const found = await store.read(thread, { from, to: from + 2 });
  step.last = found[0];
  let entries: Entry[] | undefined = [];
  if (line) {
    const tail = incoming.lines.find(({ trail }) => trail === line.trail)?.tail ?? [];
    const start = await entriesOf(
      store,
      stored,
      cutTo(line.trail, line.length - tail.length),
      isKept ? from + 1 : 0,
    );
    entries = start && [...start, ...tail];
  }
  const isCurrent = !!entries && extended(cutTo(old?.trail ?? "", from), found) === (old?.trail ?? "");
  step.entries = entries ?? [];
  local.needsScan ||= !isCurrent;
  return isCurrent;
}

/** If the entries live on in `heir`, so do the thread's signals and what was copied from it, such as memories. */
async function remove(local: Local, step: Step, heir: string | undefined): Promise<boolean> {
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

async function write(store: Store, step: Step, line: Traced, details: Incoming["details"], held: JsonObject) {
  const { thread, entries, last } = step;
  const old = step.isKept ? step.old : undefined;
  const oldEnd = old && endOf(old.length, last);
  await writeMarks(store, thread, {
    ...(oldEnd && { [oldEnd]: (await marksOf(store, thread))[oldEnd] }),
    [endOf(line.length, entries.at(-1) ?? last)]: line.holder,
  });
  const [had, has] = [old?.held ?? [], line.held ?? []];
  const added = has.filter((key) => !had.includes(key));
  if (added.length)
    await store.records.write(
      threadNamespace(thread),
      added.map((key) => [key, held[key]]),
    );
  const hash = line.details?.[1] ?? "";
  if (hash !== (old?.details?.[1] ?? "") && (!hash || details[hash]))
    await writeDetails(store, thread, details[hash] ?? {});

  if (entries.length) await append(store, step, old?.length ?? 0);
  const erased = had.filter((key) => !has.includes(key));
  await removeRecords(store.records, threadNamespace(thread), erased);
  if (erased.length) await store.records.wipe?.("log");
}

/** How a store lists a thread that ends with these entries. */
function listingOf(entries: readonly Entry[]): Omit<ThreadInfo, "thread"> {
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
  // A later turn here would make this device the one that runs them.
  if (entries.some(({ type }) => type === "schedule")) await remind(store, thread);
}

async function remind(store: Store, thread: string): Promise<void> {
  const { entries, snapshot } = await readRecent(store, thread);
  await addReminders(store, thread, [...(snapshot?.kept ?? []), ...entries]);
}

/** Lets runs here go on with the thread. */
async function release(store: Store, thread: string): Promise<void> {
  await writeMarks(store, thread, undefined);
  await remind(store, thread);
}
