import type { Live } from "../../core/agent/stored/watch.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { RunEvent } from "../../core/journal/events.js";
import { serverStopping } from "../../core/journal/hand-over.js";
import type { Channel } from "../../core/ports/store.js";
import type { LiveOptions } from "../catalog.js";
import type { Broadcast } from "./broadcast.js";
import { Peers } from "./peers.js";
import { Runs } from "./runs.js";

/** The events of runs that have ended are kept for clients that come back, up to about this many bytes in all. */
const ENDED_BYTES_KEPT = 16_000_000;

/** Begins or resumes a run, with the options that are not stored. */
export type Start = (options: LiveOptions & { signal: AbortSignal }) => AsyncIterable<RunEvent>;

/** What a host adds to the runs that it keeps. */
export interface RunHooks {
  /** Returns more options for the run. `isAlone` says that the thread has no other in memory. */
  onStart?(thread: string, isAlone: boolean): object;
  onEvent?(thread: string, event: RunEvent): void;
  onIdle?(thread: string): void;
  /** Hears all that those who `listen` hear. */
  onChange?(thread: string): void;
}

/** What is in memory of the runs on one server. */
export class LiveRuns implements Live {
  readonly #byThread = new Map<string, Runs>();
  /** How many bytes each idle thread holds, the oldest first. */
  readonly #idle = new Map<string, number>();
  #idleBytes = 0;
  readonly #listeners = new Map<string, Set<() => void>>();

  /** Set once the server hands its runs over. It then begins no more. */
  isLeaving = false;
  /** The other servers on the store, where they can be reached. */
  peers: Peers | undefined;

  constructor(private readonly hooks: RunHooks = {}) {}

  joinPeers(channel: Channel): Peers {
    this.peers = new Peers(channel, {
      latest: (thread) => this.get(thread)?.latest,
      stop: (thread) => (this.get(thread)?.isIdle === false ? this.abort(thread) : undefined),
      changed: (thread, isNew) => {
        if (isNew) this.#discard(thread);
        this.#tellHere(thread);
      },
    });
    return this.peers;
  }

  seek(thread: string): void {
    void this.peers?.follow(thread);
  }

  get(thread: string): Runs | undefined {
    return this.#byThread.get(thread);
  }

  runOf(thread: string): Broadcast | undefined {
    return this.get(thread)?.active ?? this.peers?.runOf(thread);
  }

  listen(thread: string, listener: () => void): () => void {
    const listeners = getOrCreate(this.#listeners, thread, () => new Set()).add(listener);
    return () => listeners.delete(listener) && !listeners.size && this.#listeners.delete(thread);
  }

  /** Tells those who watch the thread that it has changed. */
  tell(thread: string, isNew = false): void {
    this.#tellHere(thread);
    this.peers?.tell(thread, isNew);
  }

  #tellHere(thread: string): void {
    for (const listener of this.#listeners.get(thread) ?? []) listener();
    this.hooks.onChange?.(thread);
  }

  get isIdle(): boolean {
    return this.#byThread.size === this.#idle.size;
  }

  add(thread: string, start: Start, key?: string): Broadcast {
    const { hooks } = this;
    if (this.isLeaving) throw serverStopping();
    this.#wake(thread);
    const runs = getOrCreate(
      this.#byThread,
      thread,
      () =>
        new Runs(
          (event) => {
            if (event.type === "error" ? event.seq > 0 : !event.seq || event.type === "stream_end")
              this.tell(thread, !event.seq);
            hooks.onEvent?.(thread, event);
          },
          () => this.#rest(thread),
        ),
    );
    const isAlone = runs.isIdle;
    // A generator, so that whatever these throw is the run's error.
    async function* events(signal: AbortSignal) {
      yield* start({ ...hooks.onStart?.(thread, isAlone), signal });
    }
    return runs.withKey(key) ?? runs.add(events, key);
  }

  /** For a thread that was deleted. Its followers get no more of it. */
  erase(thread: string): void {
    this.#discard(thread);
    this.tell(thread, true);
  }

  #discard(thread: string): void {
    const runs = this.#byThread.get(thread);
    runs?.discard();
    // A run that began meanwhile is of a new thread, or ends when it finds its lease gone.
    if (runs?.isIdle) this.#forget(thread);
  }

  #forget(thread: string): void {
    this.#wake(thread);
    this.#byThread.delete(thread);
  }

  /** Resolves once the thread's runs have ended. */
  async abort(thread: string): Promise<void> {
    // A Worker may not touch what another request began.
    await this.#byThread
      .get(thread)
      ?.abort()
      .catch(() => {});
  }

  /** Resolves once each run has been left for another server. */
  async handOver(graceMs: number): Promise<void> {
    this.isLeaving = true;
    await Promise.all([...this.#byThread.values()].map((runs) => runs.handOver(graceMs)));
  }

  async abortAll(prefix = ""): Promise<void> {
    const threads = [...this.#byThread.keys()].filter((thread) => thread.startsWith(prefix));
    await Promise.all(threads.map((thread) => this.abort(thread)));
  }

  #wake(thread: string): void {
    this.#idleBytes -= this.#idle.get(thread) ?? 0;
    this.#idle.delete(thread);
  }

  #rest(thread: string): void {
    const size = this.#byThread.get(thread)?.current?.bytes ?? 0;
    this.#idle.set(thread, size);
    this.#idleBytes += size;
    if (!size) this.#forget(thread);
    for (const [oldest] of this.#idle) {
      if (this.#idleBytes <= ENDED_BYTES_KEPT || oldest === thread) break;
      this.#forget(oldest);
    }
    this.hooks.onIdle?.(thread);
  }
}
