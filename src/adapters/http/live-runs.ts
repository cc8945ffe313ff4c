import { cached } from "../../core/cached.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Broadcast } from "./broadcast.js";
import { Runs } from "./runs.js";

/** The events of runs that have ended are kept for clients that come back, up to this many in all. */
const ENDED_EVENTS_KEPT = 50_000;

/** What is in memory of the runs on one server. */
export class LiveRuns {
  readonly #byThread = new Map<string, Runs>();
  /** How many events each idle thread holds, the oldest first. */
  readonly #idle = new Map<string, number>();
  #idleEvents = 0;

  get(thread: string): Runs | undefined {
    return this.#byThread.get(thread);
  }

  add(thread: string, start: (signal: AbortSignal) => AsyncIterable<RunEvent>, key?: string): Broadcast {
    this.#wake(thread);
    const runs = cached(
      this.#byThread,
      thread,
      () =>
        new Runs(
          () => {},
          () => this.#rest(thread),
        ),
    );
    return runs.withKey(key) ?? runs.add(start, key);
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
  }
}
