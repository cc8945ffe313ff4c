import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { digestOf } from "../digest.js";
import { VictorError } from "../errors.js";
import { type Json, type JsonObject, toJson } from "../json.js";
import type { Records } from "../ports/store.js";
import { Arrivals } from "./arrivals.js";
import { noteNamespace } from "./namespaces.js";

/** Begins the namespace of each index. */
export const INDEXES = "victor.index:";
const FORMAT = 1;
const BATCH = "batch:";
const KEYS = { stamp: "stamp", floor: "floor" };
/** A read stays within what D1 answers at once. */
const BATCHES_A_READ = 16;
const DELETIONS_A_WRITE = 200;

/** An entry without its vector. */
export interface Item {
  readonly id: string;
  readonly text?: string;
  readonly metadata?: JsonObject;
  /** On a chunk: the title and the headings that it lies under. */
  readonly heading?: string;
  /** How many further vectors it has for a long text. Each is an item that has only a `passageId`. */
  readonly passages?: number;
  /** On a chunk that `sync` made: its document, a digest of that, and how many chunks it has. */
  readonly origin?: readonly [document: string, digest: string, chunks: number];
}

const PASSAGE = "\u001fpassage:";

/** The id of an entry's further vector of this number, which counts from 1. */
export const passageId = (id: string, number: number) => id + PASSAGE + number;

/** The id of the entry that an item is, or is a passage of. */
export function entryIdOf(id: string): string {
  const end = id.indexOf(PASSAGE);
  return end < 0 ? id : id.slice(0, end);
}

/** One change: the items are put in, and then the ids in `removed` taken out. */
export interface Batch {
  readonly items: readonly Item[];
  /** The items' vectors, as `encodeInto` writes them. */
  readonly values: Uint8Array;
  readonly removed: readonly string[];
}

export interface Shape {
  dimensions: number;
  /** Whether values are kept as 32-bit floats, and not as int8. */
  exact: boolean;
}

/** What made an index's vectors. It never changes. */
export interface Stamp extends Shape {
  embedder?: string;
}

interface StoredBatch {
  /** An item that is only an id is stored as that. */
  items: (Item | string)[];
  values: string;
  removed: string[];
}

const keyOf = (number: number) => BATCH + String(number).padStart(12, "0");

/** The batch less some of its items, and their vectors. */
function without(stored: Json, isGone: (id: string) => boolean): Json {
  const { items, values, removed } = stored as unknown as StoredBatch;
  const bytes = fromBase64(values);
  const size = bytes.length / items.length;
  const kept = [...items.entries()].filter(([, item]) => !isGone(typeof item === "string" ? item : item.id));
  const vectors = new Uint8Array(kept.length * (size || 0));
  for (const [to, [from]] of kept.entries())
    vectors.set(bytes.subarray(from * size, (from + 1) * size), to * size);
  return { items: kept.map(([, item]) => item), values: toBase64(vectors), removed } as unknown as Json;
}

/** An index in a store: a stamp, and numbered batches. A number is taken atomically, so any number of processes may write. */
export class IndexLog {
  readonly arrivals: Arrivals;
  readonly #namespace: string;
  /** The numbers of the first and the last batch that this process has seen. */
  #first = 1;
  #last = 0;
  /** How many items and removals those batches hold. */
  changes = 0;
  /** The ids of the items in each of those batches. */
  readonly #idsIn = new Map<number, string[]>();
  /** The batch that removed each id whose text may still be in the batches before it. */
  readonly #removedIn = new Map<string, number>();

  constructor(
    private readonly records: Records,
    readonly name: string,
  ) {
    this.#namespace = INDEXES + name;
    this.arrivals = new Arrivals(records, this.#namespace);
  }

  get batches(): number {
    return this.#last - this.#first + 1;
  }

  get last(): number {
    return this.#last;
  }

  /** The stored stamp. If there is none yet, `proposed` becomes it. */
  async stamp(proposed?: Stamp): Promise<Stamp | undefined> {
    if (proposed) await noteNamespace(this.records, this.#namespace);
    const stored = await (proposed
      ? this.records.update(this.#namespace, KEYS.stamp, (current) => current ?? { v: FORMAT, ...proposed })
      : this.records.get(this.#namespace, KEYS.stamp));
    const { v = FORMAT } = (stored ?? {}) as { v?: number };
    if (v === FORMAT) return stored as Stamp | undefined;
    throw new VictorError(
      "unsupported_format",
      `Index "${this.name}" has format ${v}. Upgrade victor-edge to open it.`,
    );
  }

  /**
   * The batches that others wrote since the last call. One that `restarts` follows batches that are gone, and
   * it and those after it hold all that still counts.
   */
  async *news(): AsyncGenerator<Batch & { restarts: boolean }> {
    for (let count = BATCHES_A_READ; count === BATCHES_A_READ; ) {
      const query = { prefix: BATCH, after: keyOf(this.#last), limit: BATCHES_A_READ };
      const found = await this.records.list(this.#namespace, query);
      count = found.length;
      for (const [key, stored] of found) {
        const { items, values, removed } = stored as unknown as StoredBatch;
        const number = Number(key.slice(BATCH.length));
        const restarts = number !== this.#last + 1;
        if (restarts) {
          [this.#first, this.changes] = [number, 0];
          this.#idsIn.clear();
        }
        const whole = items.map((item) => (typeof item === "string" ? { id: item } : toJson(item, "item")));
        yield { items: whole, values: fromBase64(values), removed, restarts };
        this.#count(number, whole, removed);
      }
    }
  }

  /** Stores the next batch. Returns false if another process came first: read the news, and try again. */
  async append({ items, values, removed }: Batch): Promise<boolean> {
    const number = this.#last + 1;
    const short = items.map((item) => (item.text === undefined && !item.metadata ? item.id : item));
    const mine = { items: short, values: toBase64(values), removed } as unknown as Json;
    if ((await this.records.update(this.#namespace, keyOf(number), (current) => current ?? mine)) !== mine)
      return false;
    // The number may have been free only because its batch was dropped in the meantime.
    if (number <= Number((await this.records.get(this.#namespace, KEYS.floor)) ?? 0)) {
      await this.records.write(this.#namespace, [[keyOf(number), undefined]]);
      return false;
    }
    this.#count(number, items, removed);
    return true;
  }

  /** Takes removed items out of the batches that hold them, also those that a crash left there. */
  async scrub(): Promise<void> {
    if (!this.#removedIn.size) return;
    let hasChanged = false;
    for (const [number, ids] of this.#idsIn) {
      const isGone = (id: string) => (this.#removedIn.get(entryIdOf(id)) ?? 0) >= number;
      if (!ids.some(isGone)) continue;
      await this.records.update(this.#namespace, keyOf(number), (batch) => batch && without(batch, isGone));
      this.#idsIn.set(
        number,
        ids.filter((id) => !isGone(id)),
      );
      hasChanged = true;
    }
    if (hasChanged) await this.records.wipe?.("log");
    this.#removedIn.clear();
  }

  /** Removes entries with no table to keep in step. Returns the ids that the index had. */
  async removeUnopened(ids: readonly string[]): Promise<string[]> {
    const waiting = await this.arrivals.discard(ids);
    if (!(await this.stamp())) return waiting;
    let removed: string[];
    do {
      for await (const _ of this.news());
      const stored = new Set([...this.#idsIn.values()].flat());
      removed = ids.filter((id) => stored.has(id));
    } while (removed.length && !(await this.append({ items: [], values: new Uint8Array(), removed })));
    await this.scrub();
    return [...removed, ...waiting];
  }

  /** Stands for the batches from number `last` on. It changes with any write after that one. */
  async digestFrom(last: number): Promise<string> {
    return digestOf(
      await this.records.list(this.#namespace, {
        prefix: BATCH,
        after: keyOf(Math.max(last - 1, 0)),
        limit: 2,
      }),
    );
  }

  #count(number: number, items: readonly Item[], removed: readonly string[]): void {
    this.#last = number;
    this.changes += items.length + removed.length;
    this.#idsIn.set(
      number,
      items.map(({ id }) => id),
    );
    for (const id of removed) this.#removedIn.set(id, number);
  }

  /** Drops the batches up to `number`, oldest first. Later ones, with `changes` changes, must hold all that counts. */
  async dropTo(number: number, changes: number): Promise<void> {
    await this.records.update(this.#namespace, KEYS.floor, (floor = 0) => Math.max(Number(floor), number));
    while (this.#first <= number) {
      const length = Math.min(number - this.#first + 1, DELETIONS_A_WRITE);
      await this.records.write(
        this.#namespace,
        Array.from({ length }, (_, index) => [keyOf(this.#first + index), undefined]),
      );
      for (const end = this.#first + length; this.#first < end; ) this.#idsIn.delete(this.#first++);
    }
    this.changes = changes;
  }

  /** The stamp goes last, so that what an interruption leaves can still be read. */
  async delete(): Promise<void> {
    for (;;) {
      const found = await this.records.list(this.#namespace, { limit: BATCHES_A_READ });
      if (!found.length) return this.records.wipe?.("all");
      await this.records.write(
        this.#namespace,
        found.map(([key]) => [key, undefined]),
      );
    }
  }
}
