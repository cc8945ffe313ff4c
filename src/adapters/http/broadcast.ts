import { asVictorError } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import { ulid } from "../../core/ulid.js";
import { frame, sseResponse } from "./sse.js";

/** A follower that is further behind than this skips ahead, so that a long run fits in memory. */
const EVENTS_KEPT = 10_000;

/** One run's events, for any number of followers, who may come late and leave early. */
export class Broadcast {
  /** Resolves with the run's `stream_end` or `error`. */
  readonly ended: Promise<RunEvent>;

  readonly #id = ulid();
  readonly #events = new Map<number, RunEvent>();
  #count = 0;
  #isOver = false;
  #waiting: (() => void)[] = [];

  /** Reads `events` to their end, whether or not anyone follows. */
  constructor(events: AsyncIterable<RunEvent>, onEvent: (event: RunEvent) => void) {
    this.ended = this.#pump(events, onEvent);
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  /** How many events it holds. */
  get size(): number {
    return this.#events.size;
  }

  /** The event at `position`, or the oldest that is kept. Past the end there is none. */
  async eventAt(position: number): Promise<RunEvent | undefined> {
    while (position >= this.#count && !this.#isOver)
      await new Promise<void>((wake) => this.#waiting.push(wake));
    return this.#events.get(Math.max(position, this.#count - EVENTS_KEPT));
  }

  /** Server-sent events from just after `lastEventId`. With no more to come it is 204, which stops an EventSource. */
  respond(lastEventId?: string | null): Response {
    const [, id, seq] = /^(\w+)-(\d+)$/.exec(lastEventId ?? "") ?? [];
    const position = id === this.#id ? Number(seq) + 1 : 0;
    if (this.#isOver && position >= this.#count) return new Response(null, { status: 204 });
    return sseResponse(this.#frames(position));
  }

  async *from(position: number): AsyncGenerator<RunEvent> {
    for (let event = await this.eventAt(position); event; event = await this.eventAt(event.seq + 1))
      yield event;
  }

  async *#frames(position: number): AsyncGenerator<string> {
    for await (const event of this.from(position)) yield frame(event, `${this.#id}-${event.seq}`);
  }

  async #pump(events: AsyncIterable<RunEvent>, onEvent: (event: RunEvent) => void): Promise<RunEvent> {
    const add = (event: RunEvent) => {
      this.#events.delete(this.#count - EVENTS_KEPT);
      this.#events.set(this.#count++, event);
      this.#isOver = event.type === "stream_end" || event.type === "error";
      for (const wake of this.#waiting.splice(0)) wake();
      onEvent(event);
    };
    try {
      for await (const event of events) {
        add(event);
        if (this.#isOver) break; // another pull after `error` would throw it
      }
    } catch (error) {
      // It was refused before it had a stream.
      const { code, message } = asVictorError(error, "run_failed", "The run");
      add({ type: "error", code, message, runId: this.#id, seq: this.#count });
    }
    return this.#events.get(this.#count - 1) as RunEvent;
  }
}
