// What a workflow and its activity tell each other. Temporal keeps these in its histories, so they may only gain fields.
import type { Answers } from "../../../src/core/journal/program.js";
import type { StopReason } from "../../../src/core/journal/turns.js";

/** What the Temporal signal `deliverSignal` gives to a `ctx.waitFor`. */
export interface Delivery {
  name: string;
  value?: unknown;
  /** Of those with one name and one key, a thread takes the first. */
  key?: string;
}

/** Begins a run, answers one, or does what is due after a timer or a signal. Each may be repeated. */
export interface Advance {
  runnable: string;
  thread: string;
  start?: { input: unknown; key: string; metadata?: unknown };
  answers?: Answers;
  wake?: { signal?: Delivery };
}

/**
 * The status of a thread, as the Temporal workflow reports it. Read all else, such as the answer, with
 * `state(thread)` of the agent, graph or team.
 */
export interface Standing {
  thread: string;
  status: "running" | "paused" | "done" | "stopped";
  reason?: StopReason;
  /** The ids of the interrupts that wait for an answer. */
  pending: string[];
  /** When its sleep or time limit ends, in milliseconds since 1970. */
  wakeAt?: number;
}

export interface Advanced extends Standing {
  /** Why answers or a signal were not taken. The thread is then as it was. */
  refused?: { code: string; message: string };
  /** The thread's next scheduled turn. */
  scheduled?: { at: number; key: string };
}

export interface Activities {
  victorAdvance(advance: Advance): Promise<Advanced>;
}
