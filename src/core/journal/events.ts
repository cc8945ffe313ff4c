import type { ErrorCode } from "../errors.js";
import type { Json } from "../json.js";
import type { Usage } from "../ports/model.js";
import type { Interrupt } from "./turns.js";
import type { Verdict } from "./verdicts.js";

export type Phase = "perceive" | "plan" | "act" | "evaluate" | "decide";

/** What a tool says about its own result. */
export interface Remarks {
  /** What was left out, such as "Lines 81-400." */
  pruned?: string;
  /** What to do next, such as how to get the rest. */
  hint?: string;
}

/** What happens during a run. An open set: ignore the types that you do not know. */
export type Progress =
  | { type: "content"; text: string; attempt: number }
  | { type: "thinking"; text: string; attempt: number }
  /** Withdraws the deltas of `attempt`. */
  | { type: "retry"; attempt: number; delayMs: number; code: ErrorCode; message: string }
  | { type: "tool_call"; id: string; name: string; args: Json }
  | ({
      type: "tool_result";
      id: string;
      name: string;
      output: Json;
      isError: boolean;
      durationMs: number;
    } & Remarks)
  | ({ type: "verdict" } & Verdict)
  | { type: "phase"; phase: Phase; step: number }
  | { type: "usage"; usage: Usage; model: string; firstTokenMs?: number; durationMs: number }
  | { type: "prefix_reset"; cause: "system" | "tools" | "model" | "messages" | "compaction" | (string & {}) }
  | ({ type: "interrupt" } & Interrupt)
  | { type: "node_start"; node: string; step: number }
  | { type: "node_end"; node: string; step: number; update: Json }
  | { type: "member_start"; member: string }
  | { type: "member_end"; member: string; output: string; error?: { code: string; message: string } }
  /** The member waits, since `limit` others are using its model. */
  | { type: "throttle"; member: string; limit: number }
  | { type: "custom"; data: Json };

export interface EventOrigin {
  /** A ULID, new for each call of `run`, `invoke` or `resume`. */
  runId: string;
  /** Present on the events of a subagent or subgraph. */
  parentRunId?: string;
  /** The graph node that the event comes from, if any. */
  node?: string;
  /** The member of a team that the event comes from, if any. */
  member?: string;
  /** Counts a stream's events from 0. */
  seq: number;
}

export type StreamEnd<Result> =
  { type: "stream_end"; result: Result } | { type: "error"; code: ErrorCode; message: string };

/** Plain JSON. A stream ends with exactly one `stream_end` or `error`. */
export type RunEvent<Result = unknown> = (Progress | StreamEnd<Result>) & EventOrigin;

export type Listener = (event: Progress, origin: Omit<EventOrigin, "seq">) => void;
