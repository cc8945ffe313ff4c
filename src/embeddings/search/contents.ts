import { keyedQueue } from "../../core/async.js";
import { VictorError } from "../../core/errors.js";
import type { Batch, IndexLog, Item, Stamp } from "../../core/records/index-log.js";
import { bytesOf } from "./encoding.js";
import { Table } from "./table.js";

/** About how much one stored batch holds. */
const BATCH_BYTES = 350_000;
/** The log is written anew when it has this many more changes than twice the entries, or batches than a tenth of them. */
const SLACK = 1000;

/** An index's table, kept in step with its log if it has one. */
export class Contents {
  /** Absent until the dimensions are known. */
  table: Table | undefined;
  #stamp: Stamp | undefined;
  /** How many batches the last rewrite needed, so that an index of very long texts is not rewritten for ever. */
  #leastBatches = 0;
  readonly #queue = keyedQueue();

  /** `wanted` is what the caller asked for. What it leaves open is taken from the store, or the first vector. */
  constructor(
    private readonly wanted: Partial<Stamp>,
    readonly log: IndexLog | undefined,
  ) {
    if (wanted.dimensions) this.table = new Table(this.shapeFor(wanted.dimensions));
  }

  /** Takes in what other processes have written. */
  refresh(): Promise<void> | undefined {
    return this.log && this.#queue("", () => this.#catchUp());
  }

  /** Finishes removals whose text is still in the store. */
  scrub(): Promise<void> {
    return this.#queue("", async () => this.log?.scrub());
  }

  /** The shape that vectors must have. While that is open, one of `dimensions` would do. */
  shapeFor(dimensions: number): Stamp {
    const { wanted } = this;
    return (
      this.#stamp ?? {
        embedder: wanted.embedder,
        dimensions: wanted.dimensions ?? dimensions,
        exact: !!wanted.exact,
      }
    );
  }

  /** Whether vectors that were made as `other` says can be used as they are. */
  accepts(other: Stamp): boolean {
    const own = this.#stamp ?? this.wanted;
    return (["embedder", "dimensions", "exact"] as const).every(
      (field) => own[field] === other[field] || (!this.#stamp && own[field] === undefined),
    );
  }

  /** Stores a batch and then applies it. A large one goes in pieces, with its removals in the last. */
  write(batch: Batch, shape: Stamp): Promise<void> {
    return this.#queue("", async () => {
      const { log } = this;
      if (!this.#stamp) this.#adopt((await log?.stamp(shape)) ?? shape);
      this.#check(shape, this.#stamp as Stamp);
      await this.#catchUp();
      this.#table.reserve(batch.items);
      if (!log) return this.#table.apply(batch);

      const size = bytesOf(shape);
      for (const [from, to] of piecesOf(batch.items, size)) {
        const removed = to === batch.items.length ? batch.removed : [];
        const piece = {
          items: batch.items.slice(from, to),
          values: batch.values.subarray(from * size, to * size),
          removed,
        };
        await this.#append(log, () => piece);
        this.#table.apply(piece);
      }
      if (batch.removed.length) await log.scrub();
      const entries = this.#table.rowOf.size;
      if (log.changes > 2 * entries + SLACK || log.batches > entries / 10 + SLACK + 2 * this.#leastBatches)
        await this.#rewrite(log);
    });
  }

  get #table(): Table {
    return this.table as Table;
  }

  async #catchUp(): Promise<void> {
    const { log } = this;
    const stamp = this.#stamp ?? (await log?.stamp());
    if (!log || !stamp) return;
    if (!this.#stamp) this.#adopt(stamp);
    for await (const batch of log.news()) {
      if (batch.restarts) this.table = new Table(stamp);
      this.#table.apply(batch);
    }
  }

  /** `make` runs again after another process came first. */
  async #append(log: IndexLog, make: () => Batch): Promise<void> {
    while (!(await log.append(make()))) await this.#catchUp();
  }

  /** Appends every entry again as an ordinary batch, and then drops what came before. A crash in between loses nothing. */
  async #rewrite(log: IndexLog): Promise<void> {
    const before = log.last;
    const items = this.#table.items.filter((item) => !!item);
    for (const [from, to] of piecesOf(items, bytesOf(this.#table.shape))) {
      await this.#append(log, () => this.#table.copyOf(items.slice(from, to).map(({ id }) => id)));
    }
    await log.dropTo(before, items.length);
    this.#leastBatches = log.batches;
  }

  #adopt(stamp: Stamp): void {
    this.#check(this.wanted, stamp);
    this.table = new Table(stamp);
    this.#stamp = stamp;
  }

  #check({ embedder, dimensions, exact }: Partial<Stamp>, stamp: Stamp): void {
    const refuse = (code: string, has: string, not: string) => {
      const remedy = "Open it as it was made, or use another name, or remove it with deleteIndex.";
      throw new VictorError(
        code,
        `${this.log ? `Index "${this.log.name}"` : "The index"} ${has}, not ${not}. ${remedy}`,
      );
    };
    if (embedder !== undefined && embedder !== stamp.embedder) {
      refuse(
        "embedder_mismatch",
        `was made with ${stamp.embedder ? `the embedder "${stamp.embedder}"` : "your own vectors"}`,
        `"${embedder}"`,
      );
    }
    if (dimensions !== undefined && dimensions !== stamp.dimensions)
      refuse("wrong_dimensions", `has ${stamp.dimensions} dimensions`, `${dimensions}`);
    if (exact !== undefined && exact !== stamp.exact)
      refuse("invalid_argument", `has exact: ${stamp.exact}`, `${exact}`);
  }
}

/** Ranges of the items that each make a batch. There is at least one. */
function* piecesOf(items: readonly Item[], vectorBytes: number): Generator<[from: number, to: number]> {
  let [from, bytes] = [0, 0];
  for (const [index, { id, text = "", metadata }] of items.entries()) {
    if (bytes >= BATCH_BYTES) {
      yield [from, index];
      [from, bytes] = [index, 0];
    }
    bytes += vectorBytes + id.length + text.length + (metadata ? JSON.stringify(metadata).length : 0);
  }
  yield [from, items.length];
}
