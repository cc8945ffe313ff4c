import type { RunEvent } from "../../src/core/journal/events.js";
import { ulid } from "../../src/core/ulid.js";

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

  /** The event at `position`, or the oldest that is kept. Past the end there is none. */
  async eventAt(position: number): Promise<RunEvent | undefined> {
    while (position >= this.#count && !this.#isOver)
      await new Promise<void>((wake) => this.#waiting.push(wake));
    return this.#events.get(Math.max(position, this.#count - EVENTS_KEPT));
  }

  /** Server-sent events from just after `lastEventId`. With no more to come it is 204, which stops an EventSource. */
  respond(lastEventId?: string | null): Response {
    const [, id, seq] = /^(\w+)-(\d+)$/.exec(lastEventId ?? "") ?? [];
    let position = id === this.#id ? Number(seq) + 1 : 0;
    if (this.#isOver && position >= this.#count) return new Response(null, { status: 204 });

    const encoder = new TextEncoder();
    const body = new ReadableStream({
      pull: async (controller) => {
        const event = await this.eventAt(position);
        if (!event) return controller.close();
        position = event.seq + 1;
        controller.enqueue(
          encoder.encode(`id: ${this.#id}-${event.seq}\ndata: ${JSON.stringify(event)}\n\n`),
        );
      },
    });
    return new Response(body, {
      headers: { "content-type": "text/event-stream", "cache-control": "no-store" },
    });
  }

  async #pump(events: AsyncIterable<RunEvent>, onEvent: (event: RunEvent) => void): Promise<RunEvent> {
    for await (const event of events) {
      this.#events.delete(this.#count - EVENTS_KEPT);
      this.#events.set(this.#count++, event);
      this.#isOver = event.type === "stream_end" || event.type === "error";
      for (const wake of this.#waiting.splice(0)) wake();
      onEvent(event);
      if (this.#isOver) break; // another pull after `error` would throw it
    }
    return this.#events.get(this.#count - 1) as RunEvent;
  }
}
