// A thread that a sync has brought belongs to the device that wrote it. A record of the thread marks the ends at
// which that is so. Once a run here has added to the thread, it has another end, and the mark no longer counts.
import { VictorError } from "../errors.js";
import type { JsonObject } from "../json.js";
import type { Entry, Store } from "../ports/store.js";
import { ELSEWHERE, threadNamespace } from "../records/copies.js";
import { type Recent, readRecent } from "./snapshot.js";
import { throwStoreFailure } from "./store-failures.js";
import { isOpen, turnsOf } from "./turns.js";

/** Stands for a thread of this length that ends with this entry. The time tells it from an earlier one of its name. */
export const endOf = (length: number, last: Entry | undefined) => `${length}.${last?.at ?? 0}`;

/** Who holds the thread at each of the ends that are marked, and the keys of the turns that other devices have scheduled. */
export type Marks = JsonObject & { schedules?: string[] };

export async function marksOf({ records }: Store, thread: string): Promise<Marks> {
  return ((await records.get(threadNamespace(thread), ELSEWHERE).catch(throwStoreFailure)) ?? {}) as Marks;
}

export function writeMarks(
  { records }: Store,
  thread: string,
  ends: JsonObject,
  schedules: readonly string[] = [],
): Promise<void> {
  const marks = { ...ends, ...(schedules.length > 0 && { schedules }) };
  return records.write(threadNamespace(thread), [[ELSEWHERE, Object.keys(marks).length ? marks : undefined]]);
}

/** Whether another device wrote the thread last, or was handed it. */
export async function isElsewhere(store: Store, thread: string, { entries, snapshot }: Recent) {
  return endOf((snapshot?.position ?? 0) + entries.length, entries.at(-1)) in (await marksOf(store, thread));
}

/** Whether the thread is running or paused on another device. A run here then throws `held_elsewhere`. */
export async function isHeldElsewhere(store: Store, thread: string): Promise<boolean> {
  if (!Object.keys(await marksOf(store, thread)).length) return false;
  const history = await readRecent(store, thread);
  const turn = turnsOf(history).at(-1);
  return !!turn && isOpen(turn) && isElsewhere(store, thread, history);
}

export function heldElsewhere(thread: string): VictorError {
  return new VictorError(
    "held_elsewhere",
    `Thread "${thread}" belongs to another device, which may still go on with it. Hand it over from there, or pass takeover: true if that device is gone.`,
  );
}
