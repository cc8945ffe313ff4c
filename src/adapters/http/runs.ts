import type { RunEvent } from "../../core/journal/events.js";
import { HandOver } from "../../core/journal/hand-over.js";
import { after } from "../../core/time.js";
import { Broadcast } from "./broadcast.js";

interface Run {
  events: Broadcast;
  key: string | undefined;
  controller: AbortController;
  /** The calls and nodes that have begun and not ended. */
  atWork: Set<string>;
  /** Hears when the last of them has ended. */
  onRest?(): void;
}

function noteWork({ atWork, onRest }: Run, event: RunEvent): void {
  const { type, path } = event;
  if (type === "tool_start") atWork.add(`${path} ${event.id}`);
  else if (type === "tool_result") atWork.delete(`${path} ${event.id}`);
  else if (type === "node_start") atWork.add(`${path} ${event.node} ${event.step}`);
  else if (type === "node_end") atWork.delete(`${path} ${event.node} ${event.step}`);
  if (!atWork.size) onRest?.();
}

/** The runs of one thread that are in memory: the one in progress, and then those that are queued. */
export class Runs {
  readonly #live = new Set<Run>();
  #latest: Run | undefined;
  readonly #onEvent: (event: RunEvent) => void;
  readonly #onIdle: () => void;

  constructor(onEvent: (event: RunEvent) => void, onIdle: () => void) {
    this.#onEvent = onEvent;
    this.#onIdle = onIdle;
  }

  get isIdle(): boolean {
    return !this.#live.size;
  }

  /** The run in progress, or else the latest that was not refused. */
  get current(): Broadcast | undefined {
    const [run = this.#latest] = this.#live;
    return run?.events;
  }

  /** The run that has begun and not ended. */
  get active(): Broadcast | undefined {
    return this.#latest?.events.isOver ? undefined : this.#latest?.events;
  }

  /** The run that began last. */
  get latest(): Broadcast | undefined {
    return this.#latest?.events;
  }

  withKey(key: string | undefined): Broadcast | undefined {
    return key === undefined ? undefined : [...this.#live].find((run) => run.key === key)?.events;
  }

  add(start: (signal: AbortSignal) => AsyncIterable<RunEvent>, key: string | undefined): Broadcast {
    const controller = new AbortController();
    const events = new Broadcast(start(controller.signal), (event) => {
      if (event.seq === 0 && event.type !== "error") this.#latest = run;
      noteWork(run, event);
      this.#onEvent(event);
    });
    const run: Run = { events, key, controller, atWork: new Set() };
    this.#live.add(run);
    void events.ended.then(() => {
      this.#live.delete(run);
      if (this.isIdle) this.#onIdle();
    });
    return events;
  }

  /** Lets go of the events of the run that has ended. */
  discard(): void {
    if (!this.#latest?.events.isOver) return;
    this.#latest.events.discard();
    this.#latest = undefined;
  }

  /** Leaves each run for another server, at a moment when it has no call or node at work, or else after `graceMs`. */
  async handOver(graceMs: number): Promise<void> {
    const leaving = [...this.#live].map(async (run) => {
      const leave = () => run.controller.abort(new HandOver());
      const cancel = after(graceMs, leave);
      run.onRest = leave;
      if (!run.atWork.size) leave();
      await run.events.ended;
      cancel();
    });
    await Promise.all(leaving);
  }

  /** Resolves once every run has ended. */
  async abort(): Promise<void> {
    for (const { controller } of this.#live) controller.abort();
    await Promise.all([...this.#live].map(({ events }) => events.ended));
  }
}
