import { ulid } from "ulid";
import { asVictorError } from "../errors.js";
import type {
  EventOrigin,
  Listener,
  Progress,
  RunEvent,
  StreamEnd,
  ToolCallEvent,
  ToolResultEvent,
} from "./events.js";
import { Pause } from "./scope.js";

/** How a stream follows the run behind it. */
export interface Observer {
  runId: string;
  listener: Listener;
  /** Aborted when the consumer leaves. */
  signal: AbortSignal;
}

/** The events of one run. Read it with `for await`. */
export type EventStream<Result, ToolEvents = ToolCallEvent | ToolResultEvent> = AsyncGenerator<
  RunEvent<Result, ToolEvents>,
  void,
  undefined
>;

/**
 * Turns a run into its events. The run starts at the first pull and does not wait for a slow consumer.
 * Leaving early aborts it, and returns once its thread is free.
 */
export function eventStream<Result>(run: (observer: Observer) => Promise<Result>): EventStream<Result> {
  const left = new AbortController();
  const events = pump(run, left);
  const finish = events.return.bind(events);
  // A generator would queue `return` behind a pull that is waiting on a silent model.
  events.return = (value) => {
    left.abort();
    return finish(value);
  };
  return events;
}

async function* pump<Result>(run: (observer: Observer) => Promise<Result>, left: AbortController) {
  const runId = ulid();
  let backlog: RunEvent<Result>[] = [];
  let seq = 0;
  let wake: (() => void) | undefined;
  let ending: { error?: unknown } | undefined;

  const push = (event: Progress | StreamEnd<Result>, origin: Omit<EventOrigin, "seq">) => {
    if (!ending) backlog.push(Object.assign({}, event, origin, { seq: seq++ }));
    wake?.();
  };
  const settled = run({ runId, listener: push, signal: left.signal }).then(
    (result) => {
      push({ type: "stream_end", result }, { runId });
      ending = {};
    },
    (error: unknown) => {
      const { code, message } = asVictorError(error, "run_failed", "The run");
      // A child's pause is not a failure. It rises to the root, whose stream reports it.
      if (!(error instanceof Pause)) push({ type: "error", code, message }, { runId });
      ending = { error };
      wake?.();
    },
  );

  try {
    while (backlog.length || !ending) {
      if (!backlog.length) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      const batch = backlog;
      backlog = [];
      for (const event of batch) yield event;
    }
    if ("error" in ending) throw ending.error;
  } finally {
    if (!ending) left.abort();
    await settled;
  }
}
