import { VictorError } from "../errors.js";
import { type Json, toJson } from "../json.js";
import type { Entry } from "../ports/store.js";

export const FORMAT_VERSION = 1;

const ENTRY_TYPES = [
  "run.start",
  "run.resume",
  "run.end",
  "interrupt",
  "answer",
  "result",
  "state",
  "local_only",
  "trial",
  "schedule",
  "retry",
  "agent.setup",
  "agent.input",
  "agent.phase",
  "agent.reply",
  "agent.compaction",
  "agent.history",
  "agent.rewind",
  "agent.stopped",
  "tool.start",
  "tool.pause",
  "tool.result",
  "graph.step",
  "verdict",
  "files",
] as const;

export type EntryType = (typeof ENTRY_TYPES)[number] | `custom.${string}`;

/** An entry that is yet to be given its scope and time. */
export type Draft = readonly [type: EntryType, data: object];

/** The entries of one scope and of all the scopes inside it, in order. */
export interface History {
  readonly path: string;
  readonly entries: readonly Entry[];
  /** If `entries` begin at a snapshot: what the agent or graph had made of those before. */
  readonly folded?: Json;
}

/** The data of the scope's own entries of one type. */
export function dataOf<Data>({ path, entries }: History, type: EntryType): Data[] {
  return entries
    .filter((entry) => entry.type === type && entry.scope === path)
    .map(({ data }) => data as Data);
}

/** The entry as frozen JSON. One that the journal wrote is that already. */
export function frozenEntry(entry: Entry): Entry {
  return Object.isFrozen(entry) ? entry : toJson(entry, "entry");
}

/** The type that every entry of an encrypted store has from outside. */
export const SEALED = "encrypted";

export function storeLocked(): VictorError {
  return new VictorError(
    "wrong_key",
    "This store is encrypted. Open it with encrypted(store, { passphrase }).",
  );
}

/** Refuses a thread that this version would misread. */
export function checkReadable(entries: readonly Entry[]): void {
  const unknown = entries.find(
    ({ v, type, ignorable }) =>
      !ignorable && (v !== FORMAT_VERSION || !(ENTRY_TYPES as readonly string[]).includes(type)),
  );
  if (unknown?.type === SEALED) throw storeLocked();
  if (unknown) {
    throw new VictorError(
      "unsupported_format",
      `The thread has an unknown entry ("${unknown.type}", format ${unknown.v}). Upgrade victor-edge to open it.`,
    );
  }
}
