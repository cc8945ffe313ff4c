// What a thread has stored since a reader last looked.
import { endOf } from "../../journal/elsewhere.js";
import { readEntries } from "../../journal/lease.js";
import { readRecent } from "../../journal/snapshot.js";
import { throwStoreFailure } from "../../journal/store-failures.js";
import { isRunMark } from "../../journal/turns.js";
import type { Store } from "../../ports/store.js";
import { eventsByEntry, type PastEvent } from "../replay.js";

export interface Since {
  /** Stands for the runs in `past` and all before them. */
  cursor: string;
  /** The cursor that was given fits no place in this thread, as after a deletion, so `past` begins at its start. */
  isWhole: boolean;
  /** The events of the runs that are over. */
  past: PastEvent[];
  /** The stored events of the run that is under way, or has crashed. */
  open: PastEvent[];
  /** The cursor of the last entry, for `hasChanged`. */
  end: string;
}

const positionOf = (cursor: string) => Number(/^(\d{1,12})\./.exec(cursor)?.[1] ?? 0);

/** Whether the cursor fits the thread. With `more`, the thread must also end there. */
async function fits(store: Store, thread: string, cursor: string, more = 0): Promise<boolean> {
  const position = positionOf(cursor);
  const from = Math.max(position - 1, 0);
  const found = await store.read(thread, { from, to: position + more }).catch(throwStoreFailure);
  return endOf(from + found.length, found.at(-1)) === cursor;
}

/** It costs one small read. */
export const hasChanged = async (store: Store, thread: string, { end }: Since) =>
  !(await fits(store, thread, end, 1));

export async function readSince(store: Store, thread: string, given: string): Promise<Since> {
  const from = positionOf(given) && (await fits(store, thread, given)) ? positionOf(given) : 0;
  let history = from ? await readRecent(store, thread) : undefined;
  if (!history || (history.snapshot?.position ?? 0) > from)
    history = { path: "", entries: await readEntries(store, thread) };
  const { entries, snapshot } = history;
  const offset = snapshot?.position ?? 0;
  // It was deleted between the two reads.
  if (offset + entries.length < from) return readSince(store, thread, "");

  const last = entries.findLastIndex(isRunMark);
  const over = entries[last]?.type === "run.end" ? entries.length : Math.max(last, from - offset);
  const events = eventsByEntry(history);
  return {
    cursor: from && offset + over === from ? given : endOf(offset + over, entries[over - 1]),
    isWhole: !from,
    past: events.slice(from - offset, over).flat(),
    open: events.slice(over).flat(),
    end: endOf(offset + entries.length, entries.at(-1)),
  };
}
