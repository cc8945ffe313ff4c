import { sleep } from "../async.js";
import type { VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { type Json, toJson } from "../json.js";
import type { Entry, Store, ThreadStatus } from "../ports/store.js";
import { stopwatch } from "../time.js";
import { type EntryType, FORMAT_VERSION } from "./entry.js";
import { HeldValues } from "./held.js";
import { Lease, type LeaseOptions, readEntries } from "./lease.js";
import { type Recent, readRecent, type Sought } from "./snapshot.js";
import { throwStoreFailure, withStoreRetries } from "./store-failures.js";
import type { TrialData } from "./trial.js";

/**
 * One thread, open for writing. Writes are visible at once and stored in batches: all branches of a run
 * share this queue, and what is written during a commit forms the next.
 */
export class Journal {
  readonly store: Store;
  readonly thread: string;
  /** Set once nothing more can be stored. */
  failure: VictorError | undefined;
  /** Whether the thread holds data that must not reach a remote service. That never ends. */
  localOnly = false;
  /** Set if the thread is a trial. That never ends either. */
  trial: TrialData | undefined;
  /** How many entries the thread had when it was opened. */
  openedAt = 0;

  readonly #lease: Lease;
  readonly #held: HeldValues;
  readonly #onFailure: (error: VictorError) => void;
  readonly #entries: Entry[] = [];
  readonly #byScope = new Map<string, Entry[]>();
  #snapshot: Recent["snapshot"];
  #stored = 0;
  #lastCommit: Promise<void> = Promise.resolve();
  #commitQueued = false;
  #change: { status?: ThreadStatus; release?: boolean } = {};
  #waiting: { position: number; action: () => void }[] = [];
  #idleCommit: { timer: ReturnType<typeof setTimeout>; position: number; age(): number } | undefined;

  constructor(store: Store, thread: string, onFailure: (error: VictorError) => void) {
    this.store = store;
    this.thread = thread;
    this.#lease = new Lease(store, thread);
    this.#held = new HeldValues(store, thread);
    this.#onFailure = onFailure;
  }

  /** Takes the lease and loads the thread. Call `close` afterwards, also if this throws. */
  async open(options: LeaseOptions & Sought, fromSnapshot = false): Promise<void> {
    const { store, thread } = this;
    await this.#lease.acquire(options, (error) => this.fail(error));
    const { entries, snapshot }: Recent = fromSnapshot
      ? await readRecent(store, thread, options, this.#held)
      : { path: "", entries: await readEntries(store, thread, this.#held) };
    this.#snapshot = snapshot;
    for (const entry of this.kept) this.#index(entry);
    for (const entry of entries) this.#add(entry);
    this.#stored = this.#entries.length;
    this.openedAt = this.length;
  }

  /** The thread since its snapshot. Positions in turns and questions count from there. */
  get history(): Recent {
    const snapshot = this.#snapshot;
    return { path: "", entries: this.#entries, snapshot, folded: snapshot?.folded };
  }

  /** The entries from before the snapshot that still count. */
  get kept(): readonly Entry[] {
    return this.#snapshot?.kept ?? [];
  }

  /** How many entries the whole thread has. */
  get length(): number {
    return this.#offset + this.#entries.length;
  }

  get #offset(): number {
    return this.#snapshot?.position ?? 0;
  }

  /** Every entry of the thread, which costs a read of all that is before the snapshot. */
  async whole(): Promise<readonly Entry[]> {
    const to = this.#offset;
    const earlier = to ? await this.store.read(this.thread, { to }).catch(throwStoreFailure) : [];
    return [...earlier, ...this.#entries];
  }

  /** The entries of a scope and of the scopes inside it, since the snapshot. */
  under(path: string): readonly Entry[] {
    return path ? (this.#byScope.get(path) ?? []) : this.#entries;
  }

  /** Adds an entry, which is stored at the next `commit`, or as soon as the run waits for anything else. */
  write(scope: string, type: EntryType, data: object): Entry {
    const entry: Entry = { v: FORMAT_VERSION, type, scope, at: Date.now(), data: toJson(data, type) as Json };
    Object.freeze(type.startsWith("custom.") ? Object.assign(entry, { ignorable: true }) : entry);
    this.#add(entry);
    this.#idleCommit ??= {
      age: stopwatch(),
      position: this.#stored,
      timer: setTimeout(() => {
        this.#idleCommit = undefined;
        this.commit().catch(() => {}); // the run hears of it through `onFailure`
      }),
    };
    return entry;
  }

  /** Sets the thread's status with the next commit. Any status but `running` also releases the lease. */
  setStatus(status: ThreadStatus): void {
    this.#change = { status, release: status !== "running" };
  }

  /** Resolves when everything written so far is stored. */
  commit(): Promise<void> {
    if (!this.#commitQueued && this.#stored < this.#entries.length) {
      this.#commitQueued = true;
      this.#lastCommit = this.#lastCommit.then(() => this.#flush());
    }
    return this.#lastCommit;
  }

  /** Runs `action` once everything written so far is stored, and never if that fails. */
  whenStored(action: () => void): void {
    if (this.#stored === this.#entries.length) action();
    else this.#waiting.push({ position: this.#entries.length, action });
  }

  get holdsValues(): boolean {
    return !this.#held.isEmpty;
  }

  /** Erases the held values of the entries before `position`. */
  async dropHeld(position: number): Promise<void> {
    const dropped = await this.#held.drop(position);
    // Shared state is still in the store, but what a person declined should leave no trace.
    if (dropped.some((own) => this.#entries[own]?.type !== "state"))
      await withStoreRetries(async () => this.store.records.wipe?.("log"));
  }

  fail(error: VictorError): VictorError {
    this.failure ??= error;
    this.#onFailure(error);
    return error;
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleCommit?.timer);
    await this.#lease.release();
  }

  #add(entry: Entry): void {
    this.#entries.push(entry);
    this.#index(entry);
  }

  #index(entry: Entry): void {
    this.localOnly ||= entry.type === "local_only";
    if (entry.type === "trial") this.trial = entry.data as unknown as TrialData;
    for (let path = entry.scope; path; path = path.slice(0, Math.max(0, path.lastIndexOf("/")))) {
      getOrCreate(this.#byScope, path, () => []).push(entry);
    }
  }

  async #flush(): Promise<void> {
    if (this.#starvesTimers()) await sleep(0);
    const commit = { position: this.#stored, entries: this.#entries.slice(this.#stored), ...this.#change };
    this.#commitQueued = false;
    this.#change = {};
    try {
      const entries = await this.#held.put(commit.entries, commit.position);
      if (entries.length)
        await this.#lease.append({ ...commit, position: this.#offset + commit.position, entries });
    } catch (error) {
      throw this.fail(error as VictorError);
    }
    this.#stored += commit.entries.length;

    const ready = this.#waiting.filter(({ position }) => position <= this.#stored);
    this.#waiting = this.#waiting.slice(ready.length);
    for (const { action } of ready) action();
  }

  /** On a synchronous store a run may never leave the microtask queue, so that no abort or renewal fires. */
  #starvesTimers(): boolean {
    const pending = this.#idleCommit;
    return !!pending && this.#stored - pending.position > 16 && pending.age() > 50;
  }
}
