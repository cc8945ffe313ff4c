// Brings some threads up to date in the index. All that a batch changes is one write, so nothing counts twice.
import { readDetails } from "../../agent/stored/details.js";
import { asVictorError, type VictorError } from "../../errors.js";
import { endOf } from "../../journal/elsewhere.js";
import { checkReadable } from "../../journal/entry.js";
import { throwStoreFailure } from "../../journal/store-failures.js";
import type { Opening } from "../../journal/turns.js";
import type { Json } from "../../json.js";
import type { Entry, Store, ThreadInfo } from "../../ports/store.js";
import { dropNote, eraseNoted, noteOf, threadNamespace } from "../../records/copies.js";
import { INSPECTED, INSPECTED_KEEPER } from "../../records/inspected.js";
import { split } from "../../records/owners.js";
import { removeRecords } from "../../records/pages.js";
import { Sums } from "./buckets.js";
import { newReading, type Reading, read, type Summary } from "./summary.js";

const ENTRIES_A_READ = 500;
/** A thread is compared with this many of its copies. */
const MAX_COPIES = 20;
export const ROW = "row:";

/** A thread in the index. */
export interface Row extends ThreadInfo, Summary {
  marks: { good: number; bad: number };
}

/** How far a thread has been read. */
interface Place extends Reading {
  position: number;
  /** Tells whether the thread still has that entry there. */
  end: string;
  /** The id of its first turn, which its forks and branches share. */
  family: string;
  row: string;
}

/** Rows sort by their time, the latest first. */
export const rowKey = ({ thread, updatedAt }: ThreadInfo) =>
  `${ROW}${`${Number.MAX_SAFE_INTEGER - Math.floor(updatedAt)}`.padStart(16, "0")}:${thread}`;
const placeKey = (thread: string) => `place:${thread}`;
const familyPrefix = (family: string) => `family:${family}:`;

export class Batch {
  readonly #sums: Sums;
  readonly #changes = new Map<string, unknown>();
  /** The keys that were set for each thread. */
  readonly #keys = new Map<string, string[]>();
  /** The rows that this batch replaces. Their notes stay until they are gone. */
  readonly #outdated: [thread: string, key: string][] = [];
  /** How far each thread of this batch was counted, by its family. */
  readonly #families = new Map<string, Map<string, number>>();

  constructor(private readonly store: Store) {
    this.#sums = new Sums(store.records);
  }

  get size(): number {
    return this.#keys.size;
  }

  set(key: string, value: unknown): void {
    this.#changes.set(key, value);
  }

  /** Reads what the thread has gained since it was last read. */
  async add(info: ThreadInfo): Promise<void> {
    const { store } = this;
    const { thread } = info;
    if (this.#keys.has(thread)) return;
    const stored = (await store.records.get(INSPECTED, placeKey(thread))) as Place | undefined;
    const place = structuredClone(stored) ?? newPlace(thread);
    await this.#readOn(thread, place).catch((thrown) => {
      const { code }: VictorError = asVictorError(thrown, "unsupported_format", "The thread");
      if (code === "store_failed") throw thrown;
      // One thread that cannot be read must not hide the others.
      place.summary.errors = [...new Set([...place.summary.errors, code])];
    });
    const { marks = [] } = await readDetails(store, thread).catch(() => ({ marks: [] }));
    const count = (wanted: string) => marks.filter(({ value }) => value === wanted).length;
    place.row = rowKey(info);
    const records = new Map<string, unknown>([
      [
        place.row,
        { ...info, ...place.summary, marks: { good: count("good"), bad: count("bad") } } satisfies Row,
      ],
      [placeKey(thread), place],
      [familyPrefix(place.family) + thread, place.position],
    ]);
    const notes = [...records.keys()].map((key): [string, Json | undefined] => noteOf(INSPECTED_KEEPER, key));
    if (stored && stored.row !== place.row) {
      this.set(stored.row, undefined);
      this.#outdated.push([thread, stored.row]);
    }
    await store.records.write(threadNamespace(thread), notes);
    for (const [key, value] of records) this.set(key, value);
    this.#keys.set(thread, [...records.keys()]);
    this.#families.set(
      place.family,
      (this.#families.get(place.family) ?? new Map()).set(thread, place.position),
    );
  }

  async save(): Promise<void> {
    const { store } = this;
    const { records } = store;
    await records.write(INSPECTED, [...this.#sums.changes, ...this.#changes] as [string, Json][]);
    for (const [thread, key] of this.#outdated)
      await dropNote(records, threadNamespace(thread), INSPECTED_KEEPER, key);
    for (const [thread, keys] of this.#keys) {
      // It was deleted meanwhile, and its deletion could not find these.
      if ((await store.read(thread, { to: 1 }).catch(() => [null])).length) continue;
      await removeRecords(records, INSPECTED, keys);
      await eraseNoted(store, records, [threadNamespace(thread)]);
    }
  }

  async #readOn(thread: string, place: Place): Promise<void> {
    const page = (from: number) =>
      this.store.read(thread, { from, to: from + ENTRIES_A_READ }).catch(throwStoreFailure);
    let counted = 0;
    if (place.position) {
      const [last] = await this.store.read(thread, { from: place.position - 1, to: place.position });
      // A sync has put another version in its place.
      if (endOf(place.position, last) !== place.end) {
        counted = place.position;
        Object.assign(place, newPlace(thread), { row: place.row });
      }
    }
    for (let isFirst = true, isFull = true; isFull; isFirst = false) {
      const entries = await page(place.position);
      isFull = entries.length === ENTRIES_A_READ;
      checkReadable(entries);
      place.family ||= `${(entries[0]?.data as unknown as Opening | undefined)?.id ?? ""}`.slice(0, 40);
      if (isFirst && entries.length) counted = Math.max(counted, await this.#countedElsewhere(thread, place));
      for (const entry of entries) {
        const fact = read(place, entry);
        if (fact && place.position >= counted) await this.#sums.add(fact);
        place.end = endOf(++place.position, entry);
      }
    }
  }

  /** A fork, an import and a branch begin with the entries of another thread, which were paid for once. */
  async #countedElsewhere(thread: string, { family, position }: Place): Promise<number> {
    const prefix = familyPrefix(family);
    const stored = await this.store.records.list(INSPECTED, { prefix, limit: MAX_COPIES });
    const others = new Map([
      ...stored.map(([key, length]) => [key.slice(prefix.length), length as number] as const),
      ...[...(this.#families.get(family) ?? [])].slice(0, MAX_COPIES),
    ]);
    others.delete(thread);
    let shared = position;
    for (const [other, length] of others) {
      // What two threads share is a beginning, so its end is found by halving.
      for (let most = length, probe = shared + 1; shared < most; probe = Math.ceil((shared + most) / 2)) {
        if (await this.#agreeAt(probe - 1, thread, other)) shared = probe;
        else most = probe - 1;
      }
    }
    return shared;
  }

  async #agreeAt(from: number, ...threads: string[]): Promise<boolean> {
    const stamp = ([entry]: Entry[]) => entry && `${entry.at} ${entry.type} ${entry.scope}`;
    const [one, other] = await Promise.all(
      threads.map((own) => this.store.read(own, { from, to: from + 1 }).then(stamp)),
    );
    return !!one && one === other;
  }
}

const newPlace = (thread: string): Place => ({
  ...newReading(split(thread).owner),
  ...{ position: 0, end: "", family: "", row: "" },
});
