// Continues the threads whose time or signal has come.
import { asVictorError, checkCounts, type VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import type { Json } from "../json.js";
import { checkOptions } from "../options.js";
import type { Store, ThreadStatus } from "../ports/store.js";
import { addReminder, dropReminder, type Reminder, remindersDue } from "../records/reminders.js";
import { heldElsewhere, isElsewhere, isHeldElsewhere, marksOf } from "./elsewhere.js";
import { addSignal } from "./inbox.js";
import { checkThreadId } from "./lease.js";
import type { ResumeOptions } from "./program.js";
import { scheduleIn, schedulesIn } from "./schedules.js";
import { readRecent } from "./snapshot.js";
import { throwStoreFailure, withStoreRetries } from "./store-failures.js";
import { isOpen, type Outcome, outcomeOf, questionsOf, turnsOf } from "./turns.js";
import { dueAmong } from "./waits.js";

const DEFAULT_CONCURRENCY = 8;
/** How much later a thread is tried again, if its run could not even begin. */
const RETRY_MS = 60_000;

/** The options of `wake()`. */
export interface WakeOptions<Context = unknown>
  extends Pick<ResumeOptions<Context>, "signal" | "context" | "leaseMs"> {
  /** Continues only the threads whose id begins with this. */
  prefix?: string;
  /** How many threads run at once. The default is 8. */
  concurrency?: number;
}

/** The options of `signal()`. */
export interface SignalOptions<Context = unknown>
  extends Pick<ResumeOptions<Context>, "signal" | "context" | "leaseMs"> {
  /** Makes it safe to send again. Of the signals that have one name and one key, a thread takes the first. */
  key?: string;
}

/** What a thread has to do now. */
export interface Due {
  kind: string;
  /** The call or node that asked for it, by the name of its scope. It is "" if that is not known. */
  asker: string;
  /** Present if it is a new turn, and absent if the latest goes on. */
  start?: { input: Json; key: string };
}

/** Runs a thread for what is due, or gives nothing if the thread is another's. */
export type Continue<Result> = (thread: string, due: Due) => Promise<Result | undefined>;

/** A thread that `wake()` continued, and how its run ended. */
export type Woken = Outcome<Exclude<ThreadStatus, "running">>;

const askerAt = (path: string) => decodeURIComponent(/^\/?([^/#]*)/.exec(path)?.[1] ?? "");

/** A paused thread keeps its scheduled turns back. The run that ends the pause sets a new reminder for them. */
async function dueIn(store: Store, thread: string, now: number): Promise<Due | undefined> {
  const history = await readRecent(store, thread);
  const turn = turnsOf(history).at(-1);
  if (!turn || (isOpen(turn) && (await isElsewhere(store, thread, history)))) return undefined;
  const { kind, ending } = turn;
  const kept = history.snapshot?.kept ?? [];
  // It runs now, which its lease will show, or it crashed.
  if (!ending) return { kind, asker: askerAt(history.entries.findLast(({ scope }) => scope)?.scope ?? "") };
  if (ending.status === "paused") {
    const { waits = [] } = outcomeOf(thread, history, turn);
    const due = await dueAmong(store, thread, waits, questionsOf(history.entries, kept), now);
    return due && { kind, asker: askerAt(due.id) };
  }
  const due = schedulesIn(kept, history.entries).filter((own) => scheduleIn(own).at <= now);
  // A scheduled turn runs on the device that asked for it.
  const { schedules: elsewhere = [] } = due.length ? await marksOf(store, thread) : {};
  const first = due.find((own) => !elsewhere.includes(scheduleIn(own).key));
  if (!first) return undefined;
  const { input, key } = scheduleIn(first);
  return { kind, asker: askerAt(first.scope), start: { input, key } };
}

/** Does all that a thread has due. Its reminders go only after that, so a crash leaves them for the next try. */
export async function attend<Result extends Outcome>(
  store: Store,
  reminders: readonly Reminder[],
  now: number,
  run: Continue<Result>,
  signal?: AbortSignal,
): Promise<Result | undefined> {
  const { thread } = reminders[0] as Reminder;
  const drop = () => Promise.all(reminders.map((own) => withStoreRetries(() => dropReminder(store, own))));
  let [result, before]: [Result | undefined, string | undefined] = [undefined, undefined];
  try {
    for (let due = await dueIn(store, thread, now); due; due = await dueIn(store, thread, now)) {
      const outcome = signal?.aborted ? undefined : await run(thread, due);
      // A run that changes nothing, as after the clock was set back, is not tried again at once.
      const after = JSON.stringify([due, outcome?.waits]);
      if (!outcome || after === before) return result;
      [result, before] = [outcome, after];
    }
  } catch (error) {
    const { code } = error as VictorError;
    if (code === "busy" || code === "thread_paused") return result;
    await addReminder(store, thread, Date.now() + RETRY_MS).then(drop, () => {});
    throw error;
  }
  await drop();
  return result;
}

export async function wakeThreads(
  store: Store,
  options: WakeOptions,
  run: Continue<Outcome>,
): Promise<Woken[]> {
  checkOptions("wake()", options, ["signal", "context", "leaseMs", "prefix", "concurrency"]);
  const { prefix = "", concurrency = DEFAULT_CONCURRENCY, signal } = options;
  checkCounts(1, { concurrency });
  const [woken, now]: [Woken[], number] = [[], Date.now()];
  const look = async (thread: string, reminders: Reminder[]) => {
    try {
      const result = await attend(store, reminders, now, run, signal);
      if (result) woken.push(result);
    } catch (error) {
      const { code, message } = asVictorError(error, "run_failed", "The run");
      woken.push({ thread, status: "failed", error: { code, message }, interrupts: [] });
    }
  };
  try {
    for await (const page of remindersDue(store, now)) {
      const byThread = new Map<string, Reminder[]>();
      for (const own of page)
        if (own.thread.startsWith(prefix)) getOrCreate(byThread, own.thread, () => []).push(own);
      const waiting = byThread.entries();
      const work = async () => {
        for (const [thread, reminders] of waiting) if (!signal?.aborted) await look(thread, reminders);
      };
      await Promise.all(Array.from({ length: Math.min(concurrency, byThread.size) }, work));
      if (signal?.aborted) break;
    }
  } catch (error) {
    throwStoreFailure(error);
  }
  return woken;
}

/** Stores a signal, and returns the reminder that makes sure that the thread hears of it. */
export async function storeSignal(store: Store, thread: string, name: string, value: unknown, key?: string) {
  checkThreadId(thread);
  if (await isHeldElsewhere(store, thread)) throw heldElsewhere(thread);
  await addSignal(store, thread, name, value, key);
  return withStoreRetries(() => addReminder(store, thread, Date.now()));
}

export async function signalThread<Result extends Outcome>(
  store: Store,
  [thread, name, value]: [thread: string, name: string, value: unknown],
  options: SignalOptions,
  run: Continue<Result>,
): Promise<Result | undefined> {
  checkOptions("signal()", options, ["key", "signal", "context", "leaseMs"]);
  const reminder = await storeSignal(store, thread, name, value, options.key);
  return attend(store, [reminder], Date.now(), run, options.signal);
}

/** What can continue its own threads: an agent, a graph or a team. */
interface Continuing<Result> {
  owns(due: Due): boolean;
  start(input: never, options: object): Promise<Result>;
  resume(thread: string, answers: Record<string, never>, options: object): Promise<Result>;
}

export function continuing<Result>(
  own: Continuing<Result>,
  given: WakeOptions | SignalOptions,
): Continue<Result> {
  return async (thread, due) => {
    if (!own.owns(due)) return undefined;
    const options = { signal: given.signal, context: given.context, leaseMs: given.leaseMs, isWaking: true };
    return due.start
      ? own.start(due.start.input as never, { ...options, thread, key: due.start.key })
      : own.resume(thread, {}, options);
  };
}
