import type { ToolCall, ToolOutcome } from "../agent/middleware.js";
import type { Workspace } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { Decision } from "../journal/verdicts.js";
import type { Json } from "../json.js";
import type { Usage } from "../ports/model.js";

export const ALLOW = "allow";
export const DENY = "deny";
export const ASK = "ask";

/** What a rule says. Nothing means that it allows. `Change` is what it may put in place of its subject. */
export type Ruling<Change = unknown> =
  Decision | ({ decision?: Decision; reason?: string } & Partial<Change>) | undefined | void;

export type RuleContext<Context = unknown, Metadata = unknown> = Pick<
  RunContext<Context, Metadata>,
  "signal" | "context" | "metadata"
>;

/** A call, with where it stands in the turn of the agent that has the policy. Subagents count too. */
export interface CheckedCall extends ToolCall {
  /** Which call of that turn it is, from 1, and which of its tool. Calls that were refused count. */
  readonly nth: { readonly inRun: number; readonly ofTool: number };
  /** What the tool would work on, if it declares its ports. */
  readonly ports?: Workspace;
  usage(): Usage;
}

export interface CheckedResult extends ToolOutcome {
  readonly call: ToolCall;
}

/** Takes a text piece by piece, and returns what is safe to show so far. */
export type StreamFilter = (piece: string) => string;

type Check<Subject, Change, Context, Metadata> = (
  subject: Subject,
  ctx: RuleContext<Context, Metadata>,
) => MaybePromise<Ruling<Change>>;

/** A rule that throws denies. A `reason` is stored and shown, so keep what was found out of it. */
export interface Rule<Context = unknown, Metadata = unknown> {
  readonly name: string;
  /** Sees the text of each input before it is stored. */
  readonly request?: Check<{ text: string }, { text: string }, Context, Metadata>;
  readonly toolCall?: Check<CheckedCall, { args: Json; ports: Workspace }, Context, Metadata>;
  /** Sees each result before it is stored. The call has run by then. */
  readonly toolResult?: Check<CheckedResult, { output: unknown; shown: unknown }, Context, Metadata>;
  /** Sees the whole text of each reply, and apart from that its thinking. */
  readonly response?: Check<{ text: string }, { text: string }, Context, Metadata>;
  /** Lets a reply stream in spite of `response`. Without it, nothing is shown until the reply is whole. */
  readonly stream?: () => StreamFilter;
  /** Keeps the thread and its children off remote models and embedders. */
  readonly localOnly?: boolean;
}
