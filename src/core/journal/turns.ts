import type { ErrorCode } from "../errors.js";
import type { Json, JsonObject } from "../json.js";
import type { Entry, ThreadStatus } from "../ports/store.js";
import type { History } from "./entry.js";
import type { PolicyQuestion } from "./verdicts.js";

/**
 * Why a run stopped before it was done. Middleware and later versions can give other reasons than those
 * listed.
 */
export type StopReason = "max_steps" | "budget" | "loop" | "length" | "aborted" | "denied" | (string & {});

/**
 * Describes a tool call that waits for a person's approval. It is the `value` of an interrupt of the kind
 * `approval`.
 */
export type ApprovalRequest = {
  callId: string;
  tool: string;
  args: Json;
  preview?: string;
  reason?: string;
  /** Set in a fork from the inspector, where the answer may give an `output`. */
  isTrial?: true;
  /** Set where a fork asks about a graph's node. `tool` is then its name, and `output` the keys that it changes. */
  isNode?: true;
};

/** The answer to an interrupt of the kind `approval` or `policy`. */
export interface Approval {
  /** Whether it may go ahead. */
  approved: boolean;
  /** Why it was declined. The model is told this. */
  reason?: string;
  /** Runs the call with these arguments in place of the model's. */
  args?: Json;
  /** Only where the request has `isTrial`: gives the call this result, and does not run it. */
  output?: Json;
  /** Who decided. It is stored, for audits. */
  by?: string;
}

/** What a paused run waits for. Answer it by its `id` in `resume`. */
export type Interrupt =
  | { id: string; kind?: undefined; value: Json }
  | { id: string; kind: "approval"; value: ApprovalRequest }
  | { id: string; kind: "policy"; value: PolicyQuestion }
  | { id: string; kind: "tool"; value: { tool: string; args: Json } }
  | { id: string; kind: "breakpoint"; value: { node: string; when: "before" | "after" } };

/** Where in the thread an interrupt was raised. */
export const placeOf = (interruptId: string) => `/${interruptId.slice(0, interruptId.indexOf("#"))}`;

/** What a paused run waits for besides people: a time, a signal, or a signal until a time. */
export interface Wait {
  /** Says where in the thread it waits, as an interrupt's id does. */
  id: string;
  /** The name that was given to `ctx.waitFor`. */
  signal?: string;
  /** When it ends at the latest, in milliseconds since 1970. */
  wakeAt?: number;
}

/** A wait is stored as an interrupt, and never shown as one. */
export const isWait = ({ kind }: { kind?: string }) => kind === "wait";

/** The data of `run.start`. */
export interface Opening {
  kind: string;
  /** Unique to the turn, and the same on every resume. */
  id: string;
  key?: string;
  metadata?: unknown;
  team?: string;
  owner?: string;
}

/** What a server stores with each `run.start` and `run.resume`, so that it can go on with that run by itself. */
export interface Served {
  /** A copy of the thread has another id, and nobody has asked to run it. */
  thread: string;
  /** The settings that the client chose. */
  settings?: Readonly<Record<string, string>>;
  /** Whether the caller gave it a `context`, which is never stored. */
  hasContext?: true;
}

/** Whether the entry begins or ends a run of the thread itself. */
export const isRunMark = ({ scope, type }: Entry) => !scope && type.startsWith("run.");

/** What a server stored with the latest run, if a server began that. */
export function servedIn(thread: string, entries: readonly Entry[]): Served | undefined {
  const latest = entries.findLast((entry) => isRunMark(entry) && entry.type !== "run.end");
  const { served } = (latest?.data ?? {}) as { served?: Served };
  return served?.thread === thread ? served : undefined;
}

/** The data of `run.end`. */
export interface Ending {
  status: Exclude<ThreadStatus, "running">;
  reason?: StopReason;
  /** The ids of the interrupts that it paused on. */
  pending?: readonly string[];
  error?: { code: ErrorCode; message: string };
}

/** One input and all the work on it, across pauses and crashes. */
export interface StoredTurn extends Opening {
  /** Its entries are those from position `from` up to but not including `to`. */
  from: number;
  to: number;
  /** Absent while it runs, and after a crash. */
  ending?: Ending;
}

/** Whether the turn is running or paused. */
export const isOpen = ({ ending }: StoredTurn) => !ending || ending.status === "paused";

export function turnsOf({ path, entries }: History): StoredTurn[] {
  const turns: StoredTurn[] = [];
  entries.forEach(({ type, scope, data }, position) => {
    const turn = turns.at(-1);
    if (scope !== path) return;
    if (type === "run.start") {
      turns.push({ ...(data as unknown as Opening), from: position, to: entries.length });
      if (!turn) return;
      turn.to = position;
      // New input overtook this turn, so nothing will finish it.
      if (turn.ending?.status !== "done" && turn.ending?.status !== "stopped") {
        turn.ending = { status: "stopped", reason: "aborted" };
      }
    } else if (turn && type === "run.resume") turn.ending = undefined;
    else if (turn && type === "run.end") turn.ending = data as unknown as Ending;
  });
  return turns;
}

/** The part of a history from its last `run.start` on. */
export function latestTurnOf({ path, entries }: History): History {
  const start = entries.findLastIndex(({ type, scope }) => type === "run.start" && scope === path);
  return { path, entries: entries.slice(Math.max(start, 0)) };
}

export interface Question {
  interrupt: Interrupt;
  /** Where in the thread it was asked. */
  position: number;
  /** `undefined` until it is answered. */
  answer?: Json;
}

/** The interrupt that an `interrupt` entry raised. */
export function interruptIn({ data }: Entry): Interrupt {
  const { held, heldAs: _, ...interrupt } = data as JsonObject;
  const value = held ? { ...(interrupt.value as JsonObject), ...(held as JsonObject) } : interrupt.value;
  return { ...interrupt, value } as Interrupt;
}

/** Every interrupt that was raised in these entries, or in those `earlier`, by id. */
export function questionsOf(
  entries: readonly Entry[],
  earlier: readonly Entry[] = [],
): Map<string, Question> {
  const questions = new Map<string, Question>();
  [...earlier, ...entries].forEach((entry, index) => {
    if (entry.type !== "interrupt" && entry.type !== "answer") return;
    const { id, value } = entry.data as { id: string; value: Json };
    const asked = questions.get(id);
    if (asked) asked.answer = value;
    else questions.set(id, { interrupt: interruptIn(entry), position: index - earlier.length });
  });
  return questions;
}

/** How a run ended. The results of agents, graphs and teams all have these fields. */
export interface Outcome<Status extends ThreadStatus = "done" | "paused" | "stopped"> {
  /** `done` if the run finished, `paused` if it waits for answers, and `stopped` if it ended early. */
  status: Status;
  /** Why the run stopped. */
  reason?: StopReason;
  /** Why the run failed. Only `state` reports this: a run that fails throws. */
  error?: { code: ErrorCode; message: string };
  /** The id of the thread. Pass it to a later run or to `resume`. */
  thread: string;
  /** What a paused run waits for. Otherwise the list is empty. */
  interrupts: Interrupt[];
  /** The times and signals that a paused run waits for, if any. */
  waits?: Wait[];
  /** The earliest time among `waits`, in milliseconds since 1970. */
  wakeAt?: number;
}

/** What a run that paused on the questions with these ids waits for. */
export function awaitedOf(
  pending: readonly string[],
  questions: ReadonlyMap<string, Question> | undefined,
): Pick<Outcome, "interrupts" | "waits" | "wakeAt"> {
  const all = pending.flatMap((id) => questions?.get(id)?.interrupt ?? []);
  const waits = all.filter(isWait).map(({ id, value }): Wait => ({ id, ...(value as object) }));
  const wakeAt = waits.reduce((first, own) => Math.min(first, own.wakeAt ?? first), Infinity);
  return {
    interrupts: all.filter((own) => !isWait(own)),
    ...(waits.length > 0 && { waits }),
    ...(wakeAt < Infinity && { wakeAt }),
  };
}

export function outcomeOf(thread: string, { entries }: History, turn: StoredTurn): Outcome<ThreadStatus> {
  const { pending = [], ...ending } = turn.ending ?? { status: "running" as const };
  const questions = pending.length ? questionsOf(entries) : undefined;
  return { ...ending, thread, ...awaitedOf(pending, questions) };
}
