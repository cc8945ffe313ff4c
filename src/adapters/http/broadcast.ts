import { ulid } from "ulid";
import type { MaybePromise } from "../../core/async.js";
import { asVictorError } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import { EventLog } from "./event-log.js";
import { frame, sseResponse } from "./sse.js";

/** Ends the id of a stream's last event, so that a client that comes back shows whether it had them all. */
const END = "end";
const LOST = {
  type: "error",
  code: "events_lost",
  message: "The server no longer has the events that come next. Read the thread to get the whole reply.",
} as const;

/** Turns an event into what one follower may see of it. */
export type Show = (event: RunEvent) => MaybePromise<RunEvent>;

export const lostEvent = (runId: string, seq: number): RunEvent => ({ ...LOST, runId, seq });

export const isLast = ({ type }: RunEvent) => type === "stream_end" || type === "error";

/** One run's events, for any number of followers. Each gets every event in order, or the error `events_lost`. */
export class Broadcast {
  /** Resolves with the run's `stream_end` or `error`. */
  readonly ended: Promise<RunEvent>;
  /** Whether it carries on a run whose host died. That run's followers go on with this one. */
  isRecovery = false;

  readonly #log = new EventLog();
  #isOver = false;
  #waiting: (() => void)[] = [];

  /** Reads `events` to their end, whether or not anyone follows. */
  constructor(
    events: AsyncIterable<RunEvent>,
    onEvent: (event: RunEvent) => void,
    readonly id = ulid(),
  ) {
    this.ended = this.#pump(events, onEvent);
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  /** About how much memory it holds. */
  get bytes(): number {
    return this.#log.bytes;
  }

  /** Resolves once the run has begun, or with the error for which it was refused. */
  async refusal(): Promise<(RunEvent & { type: "error" }) | undefined> {
    await this.#reach(0);
    const end = this.#isOver && this.#log.length === 1 ? await this.ended : undefined;
    return end?.type === "error" ? end : undefined;
  }

  /** Its events up to now, unless it has none yet, or no longer has the first. */
  soFar(): RunEvent[] | undefined {
    const log = this.#log;
    return log.at(0) && Array.from({ length: log.length }, (_, position) => log.at(position) as RunEvent);
  }

  /** Lets go of its events. A follower that has yet to read some gets an error. */
  discard(): void {
    this.#log.clear();
  }

  /** Server-sent events from just after `lastEventId`. With no more to come it is 204, which stops an EventSource. */
  respond(lastEventId?: string | null, show: Show = (event) => event): Response {
    const [, id, seq] = /^(\w+)-(\d+|end)$/.exec(lastEventId ?? "") ?? [];
    if (id !== this.id)
      return wasCutOff(lastEventId) && !this.isRecovery ? lostResponse() : sseResponse(this.#frames(0, show));
    if (seq === END || (this.#isOver && Number(seq) + 1 >= this.#log.length)) return nothingMore();
    return sseResponse(this.#frames(Number(seq) + 1, show));
  }

  async *from(start: number): AsyncGenerator<RunEvent> {
    for (let position = start; ; position++) {
      await this.#reach(position);
      const kept = position < this.#log.length ? this.#log.at(position) : undefined;
      const event = kept ?? lostEvent(this.id, position);
      yield event;
      if (isLast(event)) return;
    }
  }

  async #reach(position: number): Promise<void> {
    while (position >= this.#log.length && !this.#isOver)
      await new Promise<void>((wake) => this.#waiting.push(wake));
  }

  async *#frames(position: number, show: Show): AsyncGenerator<string> {
    for await (const event of this.from(position))
      yield frame(await show(event), `${this.id}-${isLast(event) ? END : event.seq}`);
  }

  async #pump(events: AsyncIterable<RunEvent>, onEvent: (event: RunEvent) => void): Promise<RunEvent> {
    const add = (event: RunEvent) => {
      this.#log.add(event);
      this.#isOver = isLast(event);
      for (const wake of this.#waiting.splice(0)) wake();
      onEvent(event);
      return event;
    };
    try {
      // It returns at `error`, since another pull would throw it.
      for await (const event of events) if (isLast(add(event))) return event;
      throw new Error("its events ended with no result");
    } catch (error) {
      // Most often it was refused before it had a stream.
      const { code, message } = asVictorError(error, "run_failed", "The run");
      return add({ type: "error", code, message, runId: this.id, seq: this.#log.length });
    }
  }
}

/** Answers a client that asks for a thread's events. `run` is the one that is in memory, if any. */
export function followResponse(request: Request, run: Broadcast | undefined, show?: Show): Response {
  const lastEventId = request.headers.get("last-event-id");
  return run?.respond(lastEventId, show) ?? (wasCutOff(lastEventId) ? lostResponse() : nothingMore());
}

const wasCutOff = (lastEventId?: string | null) => !!lastEventId && !lastEventId.endsWith(`-${END}`);

const nothingMore = () => new Response(null, { status: 204 });

function lostResponse(): Response {
  async function* frames() {
    const runId = ulid();
    yield frame(lostEvent(runId, 0), `${runId}-${END}`);
  }
  return sseResponse(frames());
}
