// A wait is a question that the clock or a signal answers. The code that asked runs again, and takes the answer itself.
import { invalidArgument } from "../errors.js";
import type { Json } from "../json.js";
import type { Store } from "../ports/store.js";
import { addReminder } from "../records/reminders.js";
import { removeSignals, type Signal, signalsFor } from "./inbox.js";
import type { Run, Scope } from "./scope.js";
import { storeFailure, withStoreRetries } from "./store-failures.js";
import { isWait, type Question, type Wait } from "./turns.js";

/** A larger number is a point in time that was given in place of a length. */
const LONGEST_MS = 1e12;

type Awaited = Omit<Wait, "id">;
/** The answer to a wait. It is empty if the time ran out. */
type Taken = { id?: string; value?: Json };

/** A length of time from now, or a date, in milliseconds since 1970. */
export function timeOf(when: number | Date, where: string): number {
  if (when instanceof Date && !Number.isNaN(when.getTime())) return when.getTime();
  if (typeof when === "number" && Math.abs(when) < LONGEST_MS) return Date.now() + Math.ceil(when);
  throw invalidArgument(
    `${where} takes milliseconds from now, or a Date, and got ${when}. For a point in time, give a Date.`,
  );
}

/** Has the thread looked at, at that time. Its run is stored first, so that nobody finds it idle and drops the reminder. */
export async function remindAt({ run: { journal } }: Scope, at: number): Promise<void> {
  await journal.commit();
  await withStoreRetries(() => addReminder(journal.store, journal.thread, at)).catch((error) => {
    throw journal.fail(error);
  });
}

/** Gives the signal's value, or nothing once the time has come. Until then it pauses the run. */
export async function wait(scope: Scope, name: string, first: Awaited): Promise<Json | undefined> {
  const { journal, questions } = scope.run;
  const asked = scope.question(name);
  if (asked?.answer !== undefined) return structuredClone((asked.answer as Taken).value);
  scope.checkOpen();
  const awaited = (asked?.interrupt.value ?? first) as Awaited;
  const signals = await (awaited.signal === undefined
    ? []
    : signalsFor(journal.store, journal.thread).catch((error) => {
        throw journal.fail(storeFailure(error));
      }));
  const taken = answerTo(awaited, signals, questions, Date.now());
  if (taken) scope.answer(name, awaited, "wait", taken as Json);
  else if (!asked && awaited.wakeAt !== undefined) await remindAt(scope, awaited.wakeAt);
  return structuredClone((scope.ask(name, awaited, "wait") as Taken).value);
}

/** A signal that came in time counts, however late it is looked at. */
function answerTo(
  { signal, wakeAt = Infinity }: Awaited,
  signals: readonly Signal[],
  questions: ReadonlyMap<string, Question>,
  now: number,
): Taken | undefined {
  const fitting = signals.filter(({ name, at }) => name === signal && at <= wakeAt);
  const taken = fitting.length ? takenIn(questions) : undefined;
  const next = fitting.find(({ id }) => !taken?.has(id));
  return next ? { id: next.id, value: next.value } : wakeAt <= now ? {} : undefined;
}

function takenIn(questions: ReadonlyMap<string, Question>): Set<string> {
  const ids = new Set<string>();
  for (const { interrupt, answer } of questions.values())
    if (isWait(interrupt) && (answer as Taken | undefined)?.id) ids.add((answer as Taken).id as string);
  return ids;
}

/** The first of these waits that has its answer by now. */
export async function dueAmong(
  store: Store,
  thread: string,
  waits: readonly Wait[],
  questions: ReadonlyMap<string, Question>,
  now = Date.now(),
): Promise<Wait | undefined> {
  const signals = waits.some(({ signal }) => signal !== undefined) ? await signalsFor(store, thread) : [];
  return waits.find((awaited) => answerTo(awaited, signals, questions, now));
}

/** Call it before a snapshot, after which no run would know which signals were taken. */
export async function removeTakenSignals({ journal, questions }: Run): Promise<void> {
  const taken = takenIn(questions);
  if (!taken.size) return;
  await journal.commit();
  await removeSignals(journal.store, journal.thread, taken);
}
