import type { ErrorCode } from "../errors.js";
import type { Json } from "../json.js";
import type { Usage } from "../ports/model.js";
import type { Interrupt } from "./turns.js";
import type { Verdict } from "./verdicts.js";

export type Phase = "perceive" | "plan" | "act" | "evaluate" | "decide";

/** What a tool says it left out of its result, and what to do next. A tool sets these with `remark()`. */
export interface Remarks {
  /** What was left out, such as "Lines 81-400." */
  pruned?: string;
  /** What to do next, such as how to get the rest. */
  hint?: string;
}

/** Describes a picture or file that came with an input. It does not hold the data. */
export interface Attachment {
  type: "image" | "file";
  mediaType: string;
  name?: string;
}

/** A call that a reply makes. */
export interface ReplyCall {
  id: string;
  name: string;
  args: Json;
  /** Its place in the thread. The `path` of a subagent that it runs begins with this. */
  path: string;
}

/**
 * The event for a tool call that the agent begins to handle. `args` is what the model wrote, which the tool's
 * schema has not checked yet.
 */
export interface ToolCallEvent<Name extends string = string, Args = Json> {
  type: "tool_call";
  id: string;
  name: Name;
  args: Args;
  /** The call's place in the thread. The `path` of a subagent that it runs begins with this. */
  callPath: string;
}

/** The event for a tool call that has ended, with its output or its error. It has the `id` of the call. */
export interface ToolResultEvent<Name extends string = string, Output = Json, IsError = boolean>
  extends Remarks {
  type: "tool_result";
  id: string;
  name: Name;
  output: Output;
  isError: IsError;
  durationMs: number;
}

/**
 * The events that report what happens during a run, told apart by `type`. Later versions add types, so ignore
 * those that you do not know.
 */
export type Progress =
  /** `turn` is on the input that begins one, and counts the turns before it. */
  | { type: "input"; text: string; attachments?: Attachment[]; turn?: number; isScheduled?: true }
  /** The messages that a new thread was given as its `history`, told as events. */
  | { type: "history"; events: Progress[] }
  /** Only the first `turn` turns still count. */
  | { type: "rewind"; turn: number }
  | { type: "content"; text: string; attempt: number }
  | { type: "thinking"; text: string; attempt: number }
  /** More of a call's arguments, as JSON text. */
  | { type: "tool_call_delta"; id: string; name: string; text: string; attempt: number }
  /** The typed answer so far. It is not validated, and its last value may be cut short. */
  | { type: "partial_output"; output: Json; attempt: number }
  /** Withdraws the deltas of `attempt`. */
  | { type: "retry"; attempt: number; delayMs: number; code: ErrorCode; message: string }
  /** A whole reply, as it was stored. It takes the place of the deltas before it. */
  | { type: "reply"; text: string; thinking: string; calls: ReplyCall[] }
  /** What a reply had shown when its run was aborted. It is stored, and is no part of the prompt. */
  | { type: "reply_stopped"; text: string; thinking: string }
  | ToolCallEvent
  | { type: "tool_start"; id: string }
  | ToolResultEvent
  | ({ type: "verdict" } & Verdict)
  | { type: "phase"; phase: Phase; step: number }
  | { type: "usage"; usage: Usage; model: string; firstTokenMs?: number; durationMs: number }
  | {
      type: "prefix_reset";
      cause: "system" | "tools" | "model" | "messages" | "compaction" | "rewind" | (string & {});
    }
  | ({ type: "interrupt" } & Interrupt)
  /** An interrupt got its answer. `approved` and `args` are those of an approval. */
  | { type: "answer"; id: string; approved?: boolean; args?: Json }
  | { type: "node_start"; node: string; step: number }
  | { type: "node_end"; node: string; step: number; update: Json }
  | { type: "member_start"; member: string }
  | { type: "member_end"; member: string; output: string; error?: { code: string; message: string } }
  /** The member waits, since `limit` others are using its model. */
  | { type: "throttle"; member: string; limit: number }
  | { type: "custom"; data: Json };

/** The fields that every event has, which say where it comes from. */
export interface EventOrigin {
  /** A ULID, new for each call of `run`, `invoke` or `resume`. */
  runId: string;
  /** Present on the events of a subagent or subgraph. */
  parentRunId?: string;
  /** Where in the thread that subagent or subgraph runs. Unlike `runId`, it is the same on every resume. */
  path?: string;
  /** The graph node that the event comes from, if any. */
  node?: string;
  /** The member of a team that the event comes from, if any. */
  member?: string;
  /** Counts a stream's events from 0. */
  seq: number;
}

export type StreamEnd<Result> =
  { type: "stream_end"; result: Result } | { type: "error"; code: ErrorCode; message: string };

/**
 * One event of a run's stream, told apart by `type`. It is plain JSON. A stream ends with exactly one
 * `stream_end` or `error`.
 */
export type RunEvent<Result = unknown, ToolEvents = ToolCallEvent | ToolResultEvent> = (
  | Exclude<Progress, ToolCallEvent | ToolResultEvent>
  | ToolEvents
  | StreamEnd<Result>
) &
  EventOrigin;

export type Listener = (event: Progress, origin: Omit<EventOrigin, "seq">) => void;
