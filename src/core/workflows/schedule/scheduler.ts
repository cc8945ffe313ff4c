import { sleep } from "../../async.js";
import { asVictorError, checkCounts, invalidArgument, type VictorError } from "../../errors.js";
import { settle } from "../../journal/scope.js";
import type { Outcome } from "../../journal/turns.js";
import { checkOptions } from "../../options.js";
import type { Store, ThreadStatus } from "../../ports/store.js";
import { latestDue, type Timetable, type Timing, timetableOf } from "./timetable.js";

const NAMESPACE = "schedules";
/** A new schedule looks back this far, so that the trigger that first sees it also runs it. */
const FIRST_LOOK_BACK_MS = 60_000;
const MAX_RUNS_PER_TICK = 100;
const POLL_MS = 30_000;
const SCHEDULE_KEYS = [
  "id",
  "run",
  "cron",
  "interval",
  "timezone",
  "start_date",
  "end_date",
  "catchup",
  "max_active_runs",
  "enabled",
] as const;

/** One recurring job of a `Scheduler`: when it is due, by `cron` or `interval`, and what it runs. */
export interface Schedule extends Timing {
  /**
   * The schedule's name, under which the store keeps its progress. The id of each of its threads begins with
   * it.
   */
  id: string;
  /** Runs once for each due time that was missed, oldest first. By default only the latest is run. */
  catchup?: boolean;
  /**
   * How many of its runs may be under way at once. The default is 1. A run that waits for a person does not
   * count.
   */
  max_active_runs?: number;
  /** Set it to false to switch the schedule off. The default is true. */
  enabled?: boolean;
  /**
   * Starts the work for one due time. Pass `options` on to an agent or graph that has the scheduler's store,
   * since they keep a run from happening twice.
   */
  run(options: { thread: string; key: string; signal?: AbortSignal }, due: Date): Promise<Outcome>;
}

/** A scheduler's report on one run that it started or continued. */
export interface ScheduledRun {
  /** The id of the schedule. */
  id: string;
  /** When the run was due, in ISO 8601. */
  due: string;
  thread: string;
  /** `running` means that it is unfinished, here or in another process, and that a later tick looks again. */
  status: ThreadStatus;
  /** What the run threw, if it did. */
  error?: VictorError;
}

/** The settings of `new Scheduler()`. */
export interface SchedulerOptions {
  /** Keeps track of what has run. The agents and graphs of the schedules must use the same store. */
  store: Store;
  schedules: readonly Schedule[];
  /** Returns the time, in milliseconds since 1970. The default is `Date.now`. */
  now?(): number;
  /** Is called after each run, also one that paused or failed. */
  onRun?(run: ScheduledRun): void;
}

/**
 * A due time is claimed by moving it from beyond `cursor` into `open`, and stays there until its run ends. If the
 * clock is set back the cursor follows it, and `reached` is how far it had come.
 */
type Progress = { cursor: number; open: number[]; reached?: number };

const threadOf = ({ id }: Schedule, time: number) => `${id}@${new Date(time).toISOString()}`;

/**
 * Starts runs of agents or graphs on a schedule. Call `run()` in a process that stays up, or `tick()` from a
 * trigger such as cron. Any number of processes may do so on one store.
 */
export class Scheduler {
  readonly #timetables = new Map<Schedule, Timetable>();
  readonly #now: () => number;

  constructor(private readonly options: SchedulerOptions) {
    checkOptions("new Scheduler()", options, ["store", "schedules", "now", "onRun"]);
    const ids = new Set<string>();
    for (const schedule of options.schedules) {
      checkOptions(`The schedule "${schedule?.id}"`, schedule, SCHEDULE_KEYS);
      const { id, max_active_runs, enabled = true } = schedule;
      if (!id || ids.has(id)) throw invalidArgument(`The schedule id "${id}" is taken or empty.`);
      ids.add(id);
      checkCounts(1, { max_active_runs });
      if (enabled) this.#timetables.set(schedule, timetableOf(schedule));
    }
    this.#now = options.now ?? Date.now;
  }

  /** Runs what is due, and continues what a crash cut off. A run that fails is reported, not thrown. */
  async tick({ signal }: { signal?: AbortSignal } = {}): Promise<ScheduledRun[]> {
    return (await settle(Array.from(this.#timetables.keys(), (each) => this.#tick(each, signal)))).flat();
  }

  /** When the next run is due, for setting an alarm. */
  next(): Date | undefined {
    const due = Math.min(...Array.from(this.#timetables.values(), (each) => each.after(this.#now())));
    return due < Infinity ? new Date(due) : undefined;
  }

  /**
   * Keeps starting what is due until `signal` aborts. Each schedule has its own loop, so a long run holds up
   * no other.
   */
  async run({ signal, onError }: { signal?: AbortSignal; onError(error: unknown): void }): Promise<void> {
    const loops = Array.from(this.#timetables, async ([schedule, timetable]) => {
      while (!signal?.aborted) {
        const due = timetable.after(this.#now());
        await this.#tick(schedule, signal).catch(onError);
        await sleep(Math.max(0, Math.min(due - this.#now(), POLL_MS)), signal).catch(() => {});
      }
    });
    await Promise.all(loops);
  }

  async #tick(schedule: Schedule, signal?: AbortSignal): Promise<ScheduledRun[]> {
    const now = this.#now();
    const runs: ScheduledRun[] = [];
    const tried = new Set<number>();
    while (!signal?.aborted && tried.size < MAX_RUNS_PER_TICK) {
      const { open, reached = 0 } = await this.#update(schedule, (known) =>
        this.#claim(schedule, known, now),
      );
      const batch = open.filter((due) => !tried.has(due));
      if (!batch.length) break;
      for (const due of batch) tried.add(due);
      const started = batch.map(async (due) =>
        due <= reached && (await this.#hasRun(schedule, due)) ? [] : this.#start(schedule, due, signal),
      );
      runs.push(...(await settle(started)).flat());
    }
    return runs;
  }

  #claim(schedule: Schedule, progress: Progress | undefined, now: number): Progress {
    const { catchup, max_active_runs = 1 } = schedule;
    const timetable = this.#timetables.get(schedule) as Timetable;
    const backfills = catchup && timetable.start !== undefined;
    let cursor = progress?.cursor ?? (backfills ? 0 : now - FIRST_LOOK_BACK_MS);
    const open = [...(progress?.open ?? [])];
    let reached = progress?.reached;
    if (cursor > now + FIRST_LOOK_BACK_MS) {
      reached = Math.max(reached ?? 0, cursor);
      cursor = now - FIRST_LOOK_BACK_MS;
    } else if (reached !== undefined && now >= reached) {
      // Otherwise a clock that was years behind for a moment would leave all those years to catch up on.
      [cursor, reached] = [Math.max(cursor, reached), undefined];
    }
    for (let due = timetable.after(cursor); due <= now && open.length < max_active_runs; ) {
      cursor = catchup ? due : latestDue(timetable, due, now);
      if (!open.includes(cursor)) open.push(cursor);
      due = timetable.after(cursor);
    }
    return { cursor, open, reached };
  }

  /** For a time that the clock has passed before. If its run has ended, this releases it. */
  async #hasRun(schedule: Schedule, time: number): Promise<boolean> {
    const status = await this.#statusOf(threadOf(schedule, time));
    // A run that was aborted is `stopped`, and its key continues it.
    if (!status || status === "running" || status === "stopped") return false;
    await this.#release(schedule, time);
    return true;
  }

  async #statusOf(thread: string): Promise<ThreadStatus | undefined> {
    return (await this.options.store.list({ prefix: thread, limit: 1 }))[0]?.status;
  }

  #release(schedule: Schedule, time: number): Promise<Progress> {
    return this.#update(schedule, (progress) => ({
      cursor: time,
      ...progress,
      open: progress?.open.filter((other) => other !== time) ?? [],
    }));
  }

  async #start(schedule: Schedule, time: number, signal?: AbortSignal): Promise<ScheduledRun> {
    const due = new Date(time).toISOString();
    const thread = threadOf(schedule, time);
    const stored = () => this.#statusOf(thread);
    const run: ScheduledRun = { id: schedule.id, due, thread, status: "failed" };
    // Its key would make a failed run try again.
    if ((await stored()) !== "failed") {
      try {
        const { status, reason } = await schedule.run({ thread, key: thread, signal }, new Date(time));
        run.status = reason === "aborted" && signal?.aborted ? "running" : status;
      } catch (thrown) {
        const error = asVictorError(thrown, "run_failed", `Schedule "${schedule.id}"`);
        if (error.code !== "busy") run.error = error;
        if (/^(busy|lease_lost|store_)/.test(error.code) || (await stored()) === "running")
          run.status = "running";
      }
    }
    if (run.status !== "running") await this.#release(schedule, time);
    this.options.onRun?.(run);
    return run;
  }

  #update({ id }: Schedule, change: (progress: Progress | undefined) => Progress): Promise<Progress> {
    return this.options.store.records.update(NAMESPACE, id, (current) =>
      change(current as Progress | undefined),
    );
  }
}
