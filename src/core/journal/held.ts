// The journal only grows, so what may have to be taken back stays out of it: text that waits for a person's
// consent, and the values of shared state that belong to other threads. Such a value is the field `held` of
// an entry's data. It is stored as a record of the thread, and the stored entry has `heldAs`, its key.

import { ulid } from "ulid";
import { type Json, type JsonObject, toJson } from "../json.js";
import type { Entry, Store } from "../ports/store.js";
import { threadNamespace } from "../records/copies.js";
import { pagesOf, removeRecords } from "../records/pages.js";
import { withStoreRetries } from "./store-failures.js";

/** Begins the key of each held value. */
export const HELD = "held:";

const fieldOf = ({ data }: Entry, name: "held" | "heldAs") => (data as JsonObject | null)?.[name];
/** The key of the record that has a stored entry's held value, if it had one. */
export const heldKeyOf = (entry: Entry) => fieldOf(entry, "heldAs") as string | undefined;
export const hasHeld = (entry: Entry) => fieldOf(entry, "held") !== undefined;

/** The held values of one thread. */
export class HeldValues {
  readonly #namespace: string;
  /** The position of the entry that each stored value belongs to, by its key. */
  readonly #positions = new Map<string, number>();

  constructor(
    private readonly store: Store,
    thread: string,
  ) {
    this.#namespace = threadNamespace(thread);
  }

  get isEmpty(): boolean {
    return !this.#positions.size;
  }

  /** Stores the held values of entries that begin at `position`, and returns the entries to append. */
  async put(entries: readonly Entry[], position: number): Promise<readonly Entry[]> {
    const records: [string, Json][] = [];
    const stripped = entries.map((entry, index) => {
      if (!hasHeld(entry)) return entry;
      const key = HELD + ulid();
      records.push([key, fieldOf(entry, "held") as Json]);
      this.#positions.set(key, position + index);
      return withField(entry, "held", ["heldAs", key]);
    });
    if (records.length) await withStoreRetries(() => this.store.records.write(this.#namespace, records));
    return stripped;
  }

  /** The entries with its values put back. An entry whose value is gone keeps its `heldAs`. */
  async load(entries: Entry[]): Promise<Entry[]> {
    if (!entries.some(heldKeyOf)) return entries;
    const values = new Map<string, Json>();
    for await (const page of pagesOf(this.store.records, this.#namespace, HELD))
      for (const [key, value] of page) values.set(key, value);
    // A crash before a commit leaves a value that no entry names.
    for (const key of values.keys()) this.#positions.set(key, -1);
    return entries.map((entry, position) => {
      const key = heldKeyOf(entry) as string;
      if (!values.has(key)) return entry;
      this.#positions.set(key, position);
      return withField(entry, "heldAs", ["held", values.get(key) as Json]);
    });
  }

  /** Removes the values of the entries before `position`, and returns the positions of those entries. */
  async drop(position: number): Promise<number[]> {
    const over = [...this.#positions].filter(([, own]) => own < position);
    const keys = over.map(([key]) => key);
    await withStoreRetries(() => removeRecords(this.store.records, this.#namespace, keys));
    for (const key of keys) this.#positions.delete(key);
    return over.map(([, own]) => own);
  }
}

/** The entry as it reads once its held value is gone. */
export function withoutHeld(entry: Entry): Entry {
  return hasHeld(entry) ? withField(entry, "held", ["heldAs", HELD]) : entry;
}

/** Puts `field` in the place of another, so that an entry is written the same after a round trip. */
function withField(entry: Entry, replaced: string, field: [string, Json]): Entry {
  const fields = Object.entries(entry.data as JsonObject).map((own) => (own[0] === replaced ? field : own));
  return toJson({ ...entry, data: Object.fromEntries(fields) }, "entry");
}
