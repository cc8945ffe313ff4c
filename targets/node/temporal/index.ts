import { ApplicationFailure, Context } from "@temporalio/activity";
import { type LiveOptions, liveOptionsFor, type Runnable, streamFor } from "../../../src/adapters/catalog.js";
import { asVictorError, VictorError } from "../../../src/core/errors.js";
import type { RunEvent } from "../../../src/core/journal/events.js";
import { scheduleIn, schedulesIn } from "../../../src/core/journal/schedules.js";
import { readRecent } from "../../../src/core/journal/snapshot.js";
import type { Outcome } from "../../../src/core/journal/turns.js";
import { attend, storeSignal } from "../../../src/core/journal/wake.js";
import { getOwn } from "../../../src/core/json.js";
import { checkOptions } from "../../../src/core/options.js";
import { addReminder } from "../../../src/core/records/reminders.js";
import { every } from "../../../src/core/time.js";
import type { Activities, Advance, Advanced, Standing } from "./protocol.js";

/** As long as Temporal waits for a heartbeat, if the workflow did not say. */
const LEASE_MS = 30_000;

/** The options that `temporalActivities()` gives to every run on a Temporal worker. */
export interface ActivityOptions extends LiveOptions {
  /** Hears every event of the runs on this worker. */
  onEvent?(event: RunEvent, thread: string): void;
}

/** The activities for a Temporal worker, which run these agents, graphs and teams by name. All workers must share their stores. */
export function temporalActivities(
  runnables: Readonly<Record<string, Runnable>>,
  options: ActivityOptions = {},
): Activities {
  checkOptions("temporalActivities()", options, [
    "context",
    "output",
    "maxSteps",
    "maxConcurrency",
    "onEvent",
  ]);
  return {
    async victorAdvance(advance) {
      const { info, cancellationSignal: signal, heartbeat } = Context.current();
      // The lease of a dead worker then ends when Temporal retries, and that of a live one is never taken.
      const leaseMs = info.heartbeatTimeoutMs || LEASE_MS;
      const endHeartbeats = every(leaseMs / 4, heartbeat);
      const runnable = getOwn(runnables, advance.runnable);
      try {
        if (!runnable) {
          const known = Object.keys(runnables).join(", ");
          throw new VictorError("not_found", `This worker has no "${advance.runnable}". It has: ${known}.`);
        }
        const outcome = await drive(runnable, advance, { ...options, signal, leaseMs, ifBusy: "queue" });
        if (outcome.reason === "aborted") signal.throwIfAborted();
        return { ...standingOf(outcome), scheduled: await nextTurnOf(runnable, advance.thread) };
      } catch (thrown) {
        signal.throwIfAborted();
        const { code, message, retryable } = asVictorError(thrown, "run_failed", "The run");
        if (retryable || code === "store_failed") throw ApplicationFailure.retryable(message, code);
        const isRefusable = advance.answers || advance.wake?.signal;
        const outcome = isRefusable && ((await runnable?.state(advance.thread)) as Outcome | undefined);
        if (outcome?.status === "paused") return { ...standingOf(outcome), refused: { code, message } };
        throw ApplicationFailure.nonRetryable(message, code);
      } finally {
        endHeartbeats();
      }
    },
  };
}

async function drive(
  runnable: Runnable,
  { thread, start, answers, wake }: Advance,
  { onEvent, ...given }: ActivityOptions & { signal: AbortSignal; leaseMs: number; ifBusy: string },
): Promise<Outcome> {
  const options = liveOptionsFor(runnable, given);
  async function outcomeOf(events: AsyncIterable<RunEvent>): Promise<Outcome> {
    let outcome: unknown;
    for await (const event of events) {
      onEvent?.(event, thread);
      if (event.type === "stream_end") outcome = event.result;
    }
    return outcome as Outcome;
  }
  if (start) {
    const { input, key, metadata } = start;
    return outcomeOf(runnable.stream(input as never, { ...options, key, metadata, thread }));
  }
  if (wake) {
    const { store } = runnable;
    const { name, value, key } = wake.signal ?? {};
    const reminder = await (wake.signal
      ? storeSignal(store, thread, name as string, value, key)
      : addReminder(store, thread, Date.now()));
    const woken = await attend(store, [reminder], Date.now(), (_, due) =>
      outcomeOf(streamFor(runnable, thread, due, options)),
    );
    const outcome = woken ?? ((await runnable.state(thread)) as Outcome);
    // A worker that shut down has left it so, and this is the next try.
    const wasLeft = outcome.reason === "aborted" && !woken && Context.current().info.attempt > 1;
    return wasLeft ? outcomeOf(runnable.resumeStream(thread, undefined, options)) : outcome;
  }
  const outcome = await outcomeOf(runnable.resumeStream(thread, answers, options));
  // A worker that shut down had stored the answers, and repeating them does not continue a stopped run.
  const wasLeft = outcome.reason === "aborted" && !given.signal.aborted;
  return wasLeft ? outcomeOf(runnable.resumeStream(thread, undefined, options)) : outcome;
}

function standingOf({ thread, status, reason, interrupts, wakeAt }: Outcome): Standing {
  return { thread, status, reason, pending: interrupts.map(({ id }) => id), wakeAt };
}

async function nextTurnOf({ store }: Runnable, thread: string): Promise<Advanced["scheduled"]> {
  const { snapshot, entries } = await readRecent(store, thread);
  const [first] = schedulesIn(snapshot?.kept ?? [], entries).map(scheduleIn);
  return first && { at: first.at, key: first.key };
}
