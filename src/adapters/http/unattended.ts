// The runs that no request asks for: those that have come due, and those that a crash cut short.
import { VictorError } from "../../core/errors.js";
import { isElsewhere } from "../../core/journal/elsewhere.js";
import { readRecent } from "../../core/journal/snapshot.js";
import { isOpen, isRunMark, type Outcome, type Served, servedIn, turnsOf } from "../../core/journal/turns.js";
import { attend, type Continue, type Due, wakeThreads } from "../../core/journal/wake.js";
import type { Entry, Store } from "../../core/ports/store.js";
import type { Reminder } from "../../core/records/reminders.js";
import { type LiveOptions, liveOptionsFor, type Runnable, streamFor } from "../catalog.js";
import type { Broadcast } from "./broadcast.js";
import type { LiveRuns } from "./live-runs.js";

/** A run that was cut short more often than this is stopped, since it may be what brings its host down. */
export const MAX_RECOVERIES = 10;

/** What runs a thread, and with which context. It gives nothing for a thread of another program on the store. */
export type FindRunner = (
  thread: string,
  latest: { served?: Served; owner?: string; due?: Due },
) => Promise<{ runnable: Runnable; context?: unknown; imposed?: unknown[] } | undefined>;

export class Unattended {
  constructor(
    private readonly store: Store,
    private readonly live: LiveRuns,
    private readonly find: FindRunner,
    private readonly maxRecoveries = MAX_RECOVERIES,
  ) {}

  /** Continues the threads that are due, and resolves when their runs have ended. */
  async wake(signal?: AbortSignal): Promise<void> {
    for (const { thread, error } of await wakeThreads(this.store, { signal }, this.#continue))
      if (error) console.error(`Thread "${thread}" was woken, and failed: ${error.message}`);
  }

  /** The same for the one thread that has just had a signal. */
  async wakeFor(reminder: Reminder): Promise<void> {
    await attend(this.store, [reminder], Date.now(), this.#continue).catch(console.error);
  }

  /** Carries on a run whose host died. While a host still holds the thread, that run is refused as `busy`. */
  recover(thread: string): Promise<Broadcast | undefined> {
    return this.#launch(thread);
  }

  readonly #continue: Continue<Outcome> = async (thread, due) => {
    const end = await (await this.#launch(thread, due))?.ended;
    // A run that was handed over is another server's now.
    if (end?.type === "error") throw new VictorError(this.live.isLeaving ? "busy" : end.code, end.message);
    return end?.type === "stream_end" ? (end.result as Outcome) : undefined;
  };

  async #launch(thread: string, due?: Due): Promise<Broadcast | undefined> {
    const isHere = () => this.live.get(thread)?.isIdle === false;
    if (isHere()) return undefined;
    const history = await readRecent(this.store, thread);
    const turn = turnsOf(history).at(-1);
    if (!turn || (turn.ending && !due) || (isOpen(turn) && (await isElsewhere(this.store, thread, history))))
      return undefined;
    const served = servedIn(thread, history.entries);
    const found = await this.find(thread, { served, owner: turn.owner, due });
    if (!found || isHere()) return undefined;

    const { runnable, ...given } = found;
    const givesUp = crashesIn(history.entries) > this.maxRecoveries;
    const start = (live: LiveOptions) => {
      const options = { ...given, ...live, served, ...(givesUp && { signal: AbortSignal.abort() }) };
      return streamFor(runnable, thread, due, liveOptionsFor(runnable, options));
    };
    const run = this.live.add(thread, start, turn.ending ? due?.start?.key : turn.key);
    run.isRecovery = !turn.ending;
    return run;
  }
}

/** How often the latest run was entered and did not come to an end. */
function crashesIn(entries: readonly Entry[]): number {
  const marks = entries.filter(isRunMark);
  return marks.length - 1 - marks.findLastIndex(({ type }) => type === "run.end");
}
