// A run starts from a snapshot of the turns before the latest, and reads only the entries after it. A snapshot
// is disposable: one that is missing, damaged or of another version costs a full read and nothing else.
import { digestOf } from "../digest.js";
import { type Json, type JsonObject, toJson } from "../json.js";
import type { Entry, Store } from "../ports/store.js";
import { threadNamespace } from "../records/copies.js";
import type { History } from "./entry.js";
import { HeldValues, hasHeld } from "./held.js";
import { readEntries } from "./lease.js";
import { schedulesIn } from "./schedules.js";
import { throwStoreFailure } from "./store-failures.js";
import { type Opening, questionsOf, type StoredTurn, turnsOf } from "./turns.js";

/** Raise it whenever a fold changes. */
const VERSION = 2;
const KEY = "snapshot";
/** A thread under both of these is read whole. */
const SHORT = { entries: 64, characters: 64_000 };
/** A snapshot is written again once the turns after it are this share of its size, so writing stays linear. */
const STALE_SHARE = 0.25;
/** A long thread that has no snapshot yet catches up over several runs, since D1 limits a request's queries. */
const MAX_KEYS_A_WRITE = 200;

export interface Snapshot {
  /** How many entries it stands for. */
  position: number;
  /** The id of the turn that begins there, which tells this thread from an earlier one of its name. */
  turn: string;
  /** What the agent or graph has made of those entries. */
  folded: Json;
  /** Those among them that count in every later turn. */
  kept: Entry[];
}

/** A thread from its latest snapshot on, or the whole of it. */
export interface Recent extends History {
  readonly snapshot?: Snapshot & { size: number };
}

/** What a caller is about to look for. If it lies before the snapshot, the thread is read whole. */
export interface Sought {
  key?: string;
  answers?: object;
}

/** The latest turn is always there in full. */
export async function readRecent(
  store: Store,
  thread: string,
  { key, answers }: Sought = {},
  held = new HeldValues(store, thread),
): Promise<Recent> {
  const snapshot = await readSnapshot(store, thread);
  const isOldKey = async () =>
    key !== undefined &&
    store.records.get(threadNamespace(thread), await recordOf(key)).catch(throwStoreFailure);
  if (snapshot && !(await isOldKey())) {
    const entries = await readEntries(store, thread, held, snapshot.position);
    const questions = questionsOf(entries);
    const fits =
      entries[0]?.type === "run.start" && (entries[0].data as unknown as Opening).id === snapshot.turn;
    // A rewind may go back to before the snapshot.
    const isRewound = entries.some(({ type }) => type === "agent.rewind");
    if (fits && !isRewound && Object.keys(answers ?? {}).every((id) => questions.has(id)))
      return { path: "", entries, snapshot, folded: snapshot.folded };
  }
  return { path: "", entries: await readEntries(store, thread, held) };
}

async function readSnapshot(store: Store, thread: string): Promise<Recent["snapshot"]> {
  try {
    const { version, text, digest } = ((await store.records.get(threadNamespace(thread), KEY)) ??
      {}) as JsonObject;
    if (version !== VERSION || digest !== (await digestOf(text))) return undefined;
    return { ...toJson<Snapshot>(JSON.parse(text as string), KEY), size: `${text}`.length };
  } catch {
    return undefined;
  }
}

/** Writes a snapshot of the turns that are over, if that is worth it. The caller must hold the thread's lease. */
export async function saveSnapshot(
  store: Store,
  thread: string,
  recent: Recent,
  fold: (history: History) => unknown,
): Promise<void> {
  const { entries, snapshot } = recent;
  const keys: string[] = [];
  let next: StoredTurn | undefined;
  for (next of turnsOf(recent)) {
    // A held value is erased only by a run that reads its entry.
    const mustStay = next.to === entries.length || entries.slice(next.from, next.to).some(hasHeld);
    if (mustStay || keys.length === MAX_KEYS_A_WRITE) break;
    if (next.key !== undefined) keys.push(next.key);
  }
  const over = entries.slice(0, next?.from);
  if (!next || !over.length) return;
  const enough = snapshot ? snapshot.size * STALE_SHARE : SHORT.characters;
  if ((snapshot || over.length < SHORT.entries) && !isLonger(over, enough)) return;

  const text = JSON.stringify({
    position: (snapshot?.position ?? 0) + over.length,
    turn: next.id,
    folded: fold({ ...recent, entries: over }) as Json,
    kept: [...lasting([...(snapshot?.kept ?? []), ...over]), ...schedulesIn(snapshot?.kept ?? [], over)],
  } satisfies Snapshot);
  const keyRecords = await Promise.all(keys.map(async (key) => [await recordOf(key), true] as const));
  await store.records.write(threadNamespace(thread), [
    ...keyRecords,
    [KEY, { version: VERSION, text, digest: await digestOf(text) }],
  ]);
}

/** The record that says that a turn before the snapshot had this key. */
const recordOf = async (key: string) => `key:${await digestOf(key)}`;

function isLonger(entries: readonly Entry[], characters: number): boolean {
  let left = characters;
  return entries.some((entry) => {
    left -= JSON.stringify(entry).length;
    return left < 0;
  });
}

/** The marks of local-only data and of a trial, the latest `conversation` state, and the steps and questions of `run` middleware. */
function lasting(entries: readonly Entry[]): Entry[] {
  const bySubject = new Map<unknown, Entry>();
  for (const entry of entries) {
    const { type, scope } = entry;
    const { slot, value, id } = (entry.data ?? {}) as { slot?: string; value?: Json; id?: string };
    if (type === "schedule") continue;
    if (type === "local_only" || type === "trial") bySubject.set(type, entry);
    else if (type === "state") {
      if (!slot?.startsWith("state:conversation:")) continue;
      bySubject.delete(slot);
      if (value !== undefined) bySubject.set(slot, entry);
    } else if (scope.startsWith("/step:") || /^(?:#\d|step:)/.test(`${id}`)) bySubject.set(entry, entry);
  }
  return [...bySubject.values()];
}
