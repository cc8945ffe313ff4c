import type { RunEvent } from "../../core/journal/events.js";

/** About how many bytes of a run's events are kept. */
const MAX_BYTES = 8_000_000;
/** This many stretches stay whatever their size, so that one large result does not cut off every follower. */
const MIN_STRETCHES = 1000;
const MAX_DELTAS = 256;
/** What a string and an object cost in memory besides their text. */
const OVERHEAD = { delta: 32, event: 128 };

/** One event, or text deltas in a row that differ only in their `text` and `seq`. */
interface Stretch {
  first: RunEvent;
  /** The position of `first`. */
  start: number;
  texts?: string[];
  bytes: number;
}

type Delta = RunEvent & { type: "content" | "thinking" };

const isDelta = (event: RunEvent): event is Delta => event.type === "content" || event.type === "thinking";

const SOURCE = ["type", "attempt", "runId", "parentRunId", "node", "member"] as const;

/** The latest events of one run, in bounded memory. */
export class EventLog {
  readonly #stretches: Stretch[] = [];
  /** How many events it has been given. */
  length = 0;
  bytes = 0;

  add(event: RunEvent): void {
    const last = this.#stretches.at(-1);
    const bytes = isDelta(event) ? event.text.length + OVERHEAD.delta : JSON.stringify(event).length;
    if (isDelta(event) && last?.texts && last.texts.length < MAX_DELTAS && continues(last.first, event)) {
      last.texts.push(event.text);
      last.bytes += bytes;
    } else {
      const texts = isDelta(event) ? [event.text] : undefined;
      this.#stretches.push({ first: event, start: this.length, texts, bytes: bytes + OVERHEAD.event });
      this.bytes += OVERHEAD.event;
    }
    this.length++;
    this.bytes += bytes;
    while (this.bytes > MAX_BYTES && this.#stretches.length > MIN_STRETCHES)
      this.bytes -= (this.#stretches.shift() as Stretch).bytes;
  }

  /** The event at a position below `length`, if it is still kept. */
  at(position: number): RunEvent | undefined {
    let [low, high] = [0, this.#stretches.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#stretches[middle] as Stretch).start <= position) low = middle + 1;
      else high = middle;
    }
    const stretch = this.#stretches[low - 1];
    if (!stretch?.texts) return stretch?.first;
    const offset = position - stretch.start;
    return { ...stretch.first, text: stretch.texts[offset], seq: stretch.first.seq + offset } as RunEvent;
  }

  clear(): void {
    this.#stretches.length = 0;
    this.bytes = 0;
  }
}

const continues = (first: RunEvent, event: Delta) =>
  SOURCE.every((key) => (first as Delta)[key] === event[key]);
