// A family as this store has it: each line is a thread, or is about to move to another.

import { type Details, mergedDetails } from "../../../core/agent/stored/details.js";
import type { Json, JsonObject } from "../../../core/json.js";
import { canonicalJson } from "../../../core/json.js";
import type { Entry, Store, ThreadInfo } from "../../../core/ports/store.js";
import { threadNamespace } from "../../../core/records/copies.js";
import { noteTouched } from "../../../core/records/touched.js";
import type { Catalog } from "../catalog.js";
import { hashOf } from "../hash.js";
import { type Deletion, type Family, headOf, type Traced } from "./family.js";
import { cutTo, extended, lengthOf } from "./trail.js";

export const THREAD = "thread";
/** The records of a thread that travel with it: its title and settings, and what a server runs it with. */
const DETAILS = ["details", "target"];

interface Place {
  thread: string;
  trail: string;
  /** The position at which its latest turn begins. */
  turn?: number;
  /** The time and status that the store listed for it. */
  stamp?: string;
  /** Whether it has the mark that keeps runs here from going on with it. */
  isMarked?: boolean;
}

export type StoredLine = Traced & Place;

interface Progress {
  /** The threads that a sync has set out to move. If one is missing, no user deleted it. */
  moving?: string[];
  /** The threads may not have the names and marks that a merge would give them. */
  isUnsettled?: boolean;
}

export interface StoredFamily extends Progress {
  lines: StoredLine[];
  deleted: Deletion[];
}

export const stampOf = (info: Pick<ThreadInfo, "updatedAt" | "status"> | undefined) =>
  info && `${info.updatedAt} ${info.status}`;

export function familyIn(catalog: Catalog, key: string): StoredFamily {
  const { head = { lines: [] }, own } = catalog.get<Family, Progress & { places: Place[] }>(key) ?? {};
  const lines = head.lines.map((line, index) => ({ ...line, ...(own?.places[index] as Place) }));
  return { lines, deleted: head.deleted ?? [], moving: own?.moving, isUnsettled: own?.isUnsettled };
}

export function setFamily(catalog: Catalog, key: string, family: StoredFamily): Promise<void> {
  const { lines, moving, isUnsettled } = family;
  const places = lines.map(({ thread, trail, turn, stamp, isMarked }) => ({
    thread,
    trail,
    turn,
    stamp,
    isMarked,
  }));
  return catalog.set(key, headOf(family), { places, moving, isUnsettled });
}

/** Where the latest turn begins, once these entries have been added to a line. */
export function turnAfter({ turn = 0, length = 0 }: Partial<StoredLine>, added: readonly Entry[]): number {
  const at = added.findLastIndex(({ type, scope }) => type === "run.start" && !scope);
  return at < 0 ? turn : length + at;
}

/**
 * The line's last entry and any that follow it, or nothing if its thread has been deleted or replaced. The start of
 * a turn has an id that no other has, so the entries from there on tell.
 */
export async function tailOf(
  store: Store,
  { thread, trail, length, turn = 0 }: StoredLine,
): Promise<Entry[] | undefined> {
  const entries = await store.read(thread, { from: turn });
  const isIntact = extended(cutTo(trail, turn), entries.slice(0, length - turn)) === trail;
  return isIntact ? entries.slice(length - turn - 1) : undefined;
}

/** The entries of `trail` from a position on, out of a thread that has them. Nothing if that thread has changed. */
export async function entriesOf(store: Store, lines: readonly StoredLine[], trail: string, from: number) {
  const to = lengthOf(trail);
  if (from >= to) return [];
  const { thread } = lines.find((line) => line.trail.startsWith(trail)) ?? {};
  const entries: Entry[] = thread ? await store.read(thread, { from, to }) : [];
  return extended(cutTo(trail, from), entries) === trail ? entries : undefined;
}

/** A thread's title and settings, with their hash. That is "" if it has none. */
export async function readDetails({ records }: Store, thread: string): Promise<[hash: string, JsonObject]> {
  const found: Record<string, Json> = {};
  for (const key of DETAILS) {
    const value = await records.get(threadNamespace(thread), key);
    if (value !== undefined) found[key] = value;
  }
  return [Object.keys(found).length ? hashOf(canonicalJson(found), 8) : "", found];
}

/** With `keepsOwn`, what was changed only here stays. Returns whether anything did, which the others then lack. */
export async function writeDetails(
  { records }: Store,
  thread: string,
  given: JsonObject,
  keepsOwn: boolean,
): Promise<boolean> {
  const [namespace, theirs] = [threadNamespace(thread), (given.details ?? {}) as Details];
  let hasOwn = false;
  await records.write(namespace, [["target", given.target]]);
  await records.update(namespace, "details", (ours) => {
    const merged = keepsOwn ? mergedDetails((ours ?? {}) as Details, theirs) : theirs;
    hasOwn = merged !== theirs;
    return hasOwn ? merged : given.details;
  });
  if (hasOwn) await noteTouched(records, thread);
  return hasOwn;
}

/** The titles and settings of these lines, by their hashes. */
export async function detailsOf(
  store: Store,
  lines: readonly StoredLine[],
): Promise<Record<string, JsonObject>> {
  const found = lines.filter(({ details }) => details?.[1]).map(({ thread }) => readDetails(store, thread));
  return Object.fromEntries(await Promise.all(found));
}

/** The values that these lines hold for a person's consent, by their keys. */
export async function heldBy({ records }: Store, lines: readonly StoredLine[]): Promise<JsonObject> {
  const values: Record<string, Json | undefined> = {};
  for (const { thread, held = [] } of lines)
    for (const key of held) values[key] ??= await records.get(threadNamespace(thread), key);
  return values;
}
