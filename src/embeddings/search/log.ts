import { fromBase64, toBase64 } from "../../core/bytes.js";
import { VictorError } from "../../core/errors.js";
import { type Json, toJson } from "../../core/json.js";
import type { Records } from "../../core/ports/store.js";
import type { Shape } from "./encoding.js";
import type { Batch, Item } from "./table.js";

const FORMAT = 1;
const BATCH = "batch:";
const KEYS = { stamp: "stamp", floor: "floor" };
/** A read stays within what D1 answers at once. */
const BATCHES_A_READ = 16;
const DELETIONS_A_WRITE = 200;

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

/** An index in a store: a stamp, and numbered batches. A number is taken atomically, so any number of processes may write. */
export class Log {
  readonly #namespace: string;
  /** The numbers of the first and the last batch that this process has seen. */
  #first = 1;
  #last = 0;
  /** How many items and removals those batches hold. */
  changes = 0;

  constructor(
    private readonly records: Records,
    readonly name: string,
  ) {
    this.#namespace = `victor.index:${name}`;
  }

  get batches(): number {
    return this.#last - this.#first + 1;
  }

  get last(): number {
    return this.#last;
  }

  /** The stored stamp. If there is none yet, `proposed` becomes it. */
  async stamp(proposed?: Stamp): Promise<Stamp | undefined> {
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
        if (restarts) [this.#first, this.changes] = [number, 0];
        const whole = items.map((item) => (typeof item === "string" ? { id: item } : toJson(item, "item")));
        yield { items: whole, values: fromBase64(values), removed, restarts };
        this.#last = number;
        this.changes += items.length + removed.length;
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
    this.#last = number;
    this.changes += items.length + removed.length;
    return true;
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
      this.#first += length;
    }
    this.changes = changes;
  }

  /** The stamp goes last, so that what an interruption leaves can still be read. */
  async delete(): Promise<void> {
    for (;;) {
      const found = await this.records.list(this.#namespace, { limit: BATCHES_A_READ });
      if (!found.length) return;
      await this.records.write(
        this.#namespace,
        found.map(([key]) => [key, undefined]),
      );
    }
  }
}
