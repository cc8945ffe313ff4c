// The index is kept by whoever looks at it, so a run pays nothing for it. Each look reads what was stored since the
// last one, the latest threads first, and stops when its time is up.
import { keyedQueue } from "../../async.js";
import type { VictorError } from "../../errors.js";
import { Lease } from "../../journal/lease.js";
import type { Store, ThreadInfo } from "../../ports/store.js";
import { DUE, INSPECTED, SWEEP } from "../../records/inspected.js";
import { stopwatch } from "../../time.js";
import { Batch, type Row, rowKey } from "./batch.js";

/** The threads that one write adds to the index. */
const BATCH = 200;
const PAGE = { first: 50, later: 1000 };
/** A commit may be stored this long after the time that it bears. */
const LATE_MS = 15_000;
const LEASE_MS = 10_000;

/** One walk through the list of threads. */
type Sweep = {
  /** All that changed before this time is in the index. */
  from: number;
  /** For a walk that is under way: when it began, how many threads it has passed, and the time of the last. */
  walk?: { startedAt: number; offset: number; at: number };
};

/** How far the index is. */
export interface Standing {
  /** Whether threads are still missing from the lists and figures. */
  isBehind: boolean;
  /** If so, how many it has been through. */
  threadsRead?: number;
}

export class Indexer {
  readonly #inOrder = keyedQueue();

  constructor(private readonly store: Store) {}

  /** Works for about `ms` at most. A thread is read to its end once it is begun. */
  catchUp(ms: number): Promise<Standing> {
    return this.#inOrder("", async () => {
      const elapsed = stopwatch();
      const latest = await this.store.list({ limit: PAGE.first });
      if (await this.#isStill(latest)) return { isBehind: false };
      const lease = new Lease(this.store, INSPECTED);
      try {
        await lease.acquire({ leaseMs: LEASE_MS });
        return await this.#work(latest, () => elapsed() < ms);
      } catch (error) {
        if ((error as VictorError).code === "busy") return { isBehind: true };
        throw error;
      } finally {
        await lease.release();
      }
    });
  }

  async #sweep(): Promise<Sweep> {
    return ((await this.store.records.get(INSPECTED, SWEEP)) ?? { from: 0 }) as Sweep;
  }

  #due(): Promise<[string, unknown][]> {
    return this.store.records.list(INSPECTED, { prefix: DUE, limit: BATCH });
  }

  async #isStill(latest: readonly ThreadInfo[]): Promise<boolean> {
    const { from, walk } = await this.#sweep();
    const isAtRest = ({ status, updatedAt }: ThreadInfo) => updatedAt < from && status !== "running";
    return !latest.length || (!walk && latest.every(isAtRest) && !(await this.#due()).length);
  }

  async #work(latest: readonly ThreadInfo[], hasTime: () => boolean): Promise<Standing> {
    // A run adds entries and leaves its thread's time as it is, and a long walk must not hide what is new.
    const batch = new Batch(this.store);
    for (const info of latest)
      if (info.status === "running" || !(await this.#has(info))) await batch.add(info);
    if (batch.size) await batch.save();

    const walk = await this.#walk(hasTime);
    if (walk) return { isBehind: true, threadsRead: walk.offset };
    while (await this.#takeDue()) if (!hasTime()) return { isBehind: true };
    return { isBehind: false };
  }

  async #has(info: ThreadInfo): Promise<boolean> {
    const row = (await this.store.records.get(INSPECTED, rowKey(info))) as Row | undefined;
    return row?.status === info.status;
  }

  /** Returns the walk if it is not over. */
  async #walk(hasTime: () => boolean): Promise<Sweep["walk"]> {
    const { from, walk: earlier } = await this.#sweep();
    const walk = { ...(earlier ?? { startedAt: Date.now(), offset: 0, at: 0 }) };
    let batch = new Batch(this.store);
    const save = async (sweep: Sweep) => {
      batch.set(SWEEP, sweep);
      await batch.save();
      batch = new Batch(this.store);
      return sweep.walk;
    };
    const end = () => save({ from: walk.startedAt - LATE_MS });
    for (;;) {
      const [limit, overlap] = walk.offset ? [PAGE.later, 1] : [PAGE.first, 0];
      const page = await this.store.list({ limit, offset: walk.offset - overlap });
      // Deletions have moved the rest of the list forward.
      if (overlap && (page[0]?.updatedAt ?? -1) < walk.at) {
        walk.offset = Math.max(0, walk.offset - PAGE.later);
        continue;
      }
      for (const info of page.slice(overlap)) {
        if (info.updatedAt < from) return end();
        if (!(await this.#has(info))) await batch.add(info);
        Object.assign(walk, { offset: walk.offset + 1, at: info.updatedAt });
        if (!hasTime()) return save({ from, walk });
        if (batch.size >= BATCH) await save({ from, walk });
      }
      if (page.length < limit) return end();
    }
  }

  /** Returns whether there may be more. */
  async #takeDue(): Promise<boolean> {
    const { store } = this;
    const [keys, batch] = [(await this.#due()).map(([key]) => key), new Batch(store)];
    if (!keys.length) return false;
    // First, so that a change during the read leaves a new note.
    await store.records.write(
      INSPECTED,
      keys.map((key) => [key, undefined]),
    );
    for (const key of keys) {
      const thread = key.slice(DUE.length);
      const info = (await store.list({ prefix: thread })).find((own) => own.thread === thread);
      if (info) await batch.add(info);
    }
    await batch.save();
    return keys.length === BATCH;
  }
}
