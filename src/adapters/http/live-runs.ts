import { cached } from "../../core/cached.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Broadcast } from "./broadcast.js";
import { Runs } from "./runs.js";

/** The events of runs that have ended are kept for clients that come back, up to this many in all. */
const ENDED_EVENTS_KEPT = 50_000;

/** Begins or resumes a run, with the options that are not stored. */
export type Start = (options: { signal: AbortSignal }) => AsyncIterable<RunEvent>;

/** What a host adds to the runs that it keeps. */
export interface RunHooks {
  /** Returns more options for the run. `isAlone` says that the thread has no other in memory. */
  onStart?(thread: string, isAlone: boolean): object;
  onEvent?(thread: string, event: RunEvent): void;
  onIdle?(thread: string): void;
}

/** What is in memory of the runs on one server. */
export class LiveRuns {
  readonly #byThread = new Map<string, Runs>();
  /** How many events each idle thread holds, the oldest first. */
  readonly #idle = new Map<string, number>();
  #idleEvents = 0;

  constructor(private readonly hooks: RunHooks = {}) {}

  get(thread: string): Runs | undefined {
    return this.#byThread.get(thread);
  }

  get isIdle(): boolean {
    return this.#byThread.size === this.#idle.size;
  }

  add(thread: string, start: Start, key?: string): Broadcast {
    const { hooks } = this;
    this.#wake(thread);
    const runs = cached(
      this.#byThread,
      thread,
      () =>
        new Runs(
          (event) => hooks.onEvent?.(thread, event),
          () => this.#rest(thread),
        ),
    );
    return (
      runs.withKey(key) ??
      runs.add((signal) => start({ ...hooks.onStart?.(thread, runs.isIdle), signal }), key)
    );
  }

  forget(thread: string): void {
    this.#wake(thread);
    this.#byThread.delete(thread);
  }

  async abortAll(): Promise<void> {
    await Promise.all([...this.#byThread.values()].map((runs) => runs.abort()));
  }

  #wake(thread: string): void {
    this.#idleEvents -= this.#idle.get(thread) ?? 0;
    this.#idle.delete(thread);
  }

  #rest(thread: string): void {
    const size = this.#byThread.get(thread)?.current?.size ?? 0;
    this.#idle.set(thread, size);
    this.#idleEvents += size;
    if (!size) this.forget(thread);
    for (const [oldest] of this.#idle) {
      if (this.#idleEvents <= ENDED_EVENTS_KEPT) break;
      this.forget(oldest);
    }
    this.hooks.onIdle?.(thread);
  }
}
