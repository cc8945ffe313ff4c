import type { ErrorCode } from "../errors.js";
import type { Attachment, Remarks } from "../journal/events.js";
import type { Interrupt, StopReason, Wait } from "../journal/turns.js";
import type { Json } from "../json.js";
import type { Usage } from "../ports/model.js";
import type { ThreadStatus } from "../ports/store.js";

/**
 * All that a user interface needs to show a thread. `reduceThread()` builds it from events, and it is plain
 * JSON.
 */
export interface ThreadView {
  /** The thread's status, or `empty` before the first event. */
  status: ThreadStatus | "empty";
  /** Why the latest run stopped. */
  reason?: StopReason;
  messages: ViewMessage[];
  /** What the thread waits for. */
  interrupts: Interrupt[];
  /** The times and signals that it waits for, if any. */
  waits?: Wait[];
  /** The tokens and cost of all its turns, with subagents. */
  usage: Usage;
  /** Why the latest run failed, or was refused. */
  error?: { code: ErrorCode; message: string };
}

/** One message of a `ThreadView`: an input, or a model's reply with its tool calls and their results. */
export interface ViewMessage {
  role: "user" | "assistant";
  /** Thinking comes first, then text, and then attachments or calls. */
  parts: ViewPart[];
  /** Where in the thread its agent runs. It is "" for the thread's own agent. */
  path: string;
  /** The graph node that its agent runs in. */
  node?: string;
  /** The member of a team that it belongs to. */
  member?: string;
  /** On the input that begins a turn: how many turns came before it. `rewind` takes this number. */
  turn?: number;
  /** Set for an input that `ctx.schedule` gave, and no person. */
  isScheduled?: true;
  /** Set while a reply arrives. */
  isStreaming?: true;
  /** Set for a reply that was stopped before its end. The model does not see it. */
  isStopped?: true;
}

/** One piece of a `ViewMessage`: text, thinking, an attachment or a tool call. */
export type ViewPart =
  { type: "text"; text: string } | { type: "thinking"; text: string } | Attachment | ViewCall;

/** A tool call, with its result once it has one. */
export interface ViewCall extends Remarks {
  type: "tool_call";
  id: string;
  name: string;
  /** As the model wrote them and they were mended, or as an approver edited them. */
  args: Json;
  /** Its place in the thread. Unlike `id`, this differs between an agent's calls and those of its subagents. */
  path: string;
  /** `waiting` is for an answer, a time or a signal, and `cancelled` means that the thread went on without it. */
  status: "pending" | "waiting" | "running" | "done" | "failed" | "declined" | "cancelled";
  output?: Json;
  durationMs?: number;
  /** The conversations of the subagents that it ran. */
  messages: ViewMessage[];
}

/**
 * What one event changed in a view, as `ThreadFollower.push` reports it. It suits an interface that can only
 * append, such as a terminal.
 */
export type ViewChange = {
  message: ViewMessage;
  /** The calls that the message's agent runs inside, the outermost first. */
  within: readonly ViewCall[];
} & (
  | { type: "input" }
  /** More of a reply. */
  | { type: "text" | "thinking"; text: string }
  /** What a reply has shown so far no longer holds. */
  | { type: "withdrawn"; cause: "retry" | "replaced" | "unfinished" }
  | { type: "reply_end" }
  /** A call is taken up for the first time, or with other arguments. It then begins to run, and it ends. */
  | { type: "call" | "call_start" | "call_end"; call: ViewCall }
);

/** What a protocol that cannot take text back says in its place. */
export const WITHDRAWN = {
  retry: "\n\n[Trying again.]\n\n",
  replaced: "\n\n[That reply was withdrawn.]\n\n",
};

export const emptyView = (): ThreadView => ({
  status: "empty",
  messages: [],
  interrupts: [],
  usage: { inputTokens: 0, outputTokens: 0 },
});

export const isCall = (part: ViewPart): part is ViewCall => part.type === "tool_call";

/** Whether `path` is `outer`, or lies inside it. */
export const isWithin = (path: string, outer: string) =>
  path.startsWith(outer) && (path.length === outer.length || path[outer.length] === "/");
