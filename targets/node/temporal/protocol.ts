// What a workflow and its activity tell each other. Temporal keeps these in its histories, so they may only gain fields.
import type { Answers } from "../../../src/core/journal/program.js";
import type { StopReason } from "../../../src/core/journal/turns.js";

/** Either begins a run, or answers one. Both may be repeated. */
export interface Advance {
  runnable: string;
  thread: string;
  start?: { input: unknown; key: string; metadata?: unknown };
  answers?: Answers;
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
}

export interface Activities {
  /** `refused` says why answers were not taken. The thread is then still paused. */
  victorAdvance(advance: Advance): Promise<Standing & { refused?: { code: string; message: string } }>;
}
