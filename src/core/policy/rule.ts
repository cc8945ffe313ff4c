import type { ToolCall, ToolOutcome } from "../agent/middleware.js";
import type { Workspace } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { Decision } from "../journal/verdicts.js";
import type { Json } from "../json.js";
import type { Usage } from "../ports/model.js";

/** The decision with which a rule lets an input, call, result or reply through. */
export const ALLOW = "allow";
/** The decision with which a rule refuses an input, call, result or reply. */
export const DENY = "deny";
/** The decision with which a rule asks for approval. The run pauses, unless the policy's `onAsk` answers. */
export const ASK = "ask";

/**
 * What a rule's function returns: a decision, or an object with a decision, a reason and any replacement for
 * what it judged (the fields of `Change`). Returning nothing allows.
 */
export type Ruling<Change = unknown> =
  Decision | ({ decision?: Decision; reason?: string } & Partial<Change>) | undefined | void;

/** What a rule knows of the run that it judges: its abort signal, its `context` and its `metadata`. */
export type RuleContext<Context = unknown, Metadata = unknown> = Pick<
  RunContext<Context, Metadata>,
  "signal" | "context" | "metadata"
>;

/**
 * The tool call that a rule's `toolCall` function judges, with counts for the turn so far. They include
 * subagents.
 */
export interface CheckedCall extends ToolCall {
  /**
   * The call's number in the turn, from 1: among all calls (`inRun`), and among those of its tool (`ofTool`).
   * Calls that were refused count too.
   */
  readonly nth: { readonly inRun: number; readonly ofTool: number };
  /** The files and shell that the tool would work on, if it declares them. */
  readonly ports?: Workspace;
  /** Returns the tokens and cost of the turn so far. */
  usage(): Usage;
}

/** The tool result that a rule's `toolResult` function judges, with the call that produced it. */
export interface CheckedResult extends ToolOutcome {
  readonly call: ToolCall;
}

/**
 * Filters a reply while it streams. It is given each new piece of text, and returns the text that is now safe
 * to show.
 */
export type StreamFilter = (piece: string) => string;

type Check<Subject, Change, Context, Metadata> = (
  subject: Subject,
  ctx: RuleContext<Context, Metadata>,
) => MaybePromise<Ruling<Change>>;

/**
 * One check of a `policy()`, with a function for each stage that it judges. A function that throws denies. A
 * `reason` is stored and shown, so do not quote the sensitive text that was found.
 */
export interface Rule<Context = unknown, Metadata = unknown> {
  /** The rule's name in verdicts and in the audit trail. */
  readonly name: string;
  /** Sees the text of each input before it is stored. */
  readonly request?: Check<{ text: string }, { text: string }, Context, Metadata>;
  /**
   * Sees each tool call before it runs. It can replace the arguments, or the files and shell that the tool
   * gets.
   */
  readonly toolCall?: Check<CheckedCall, { args: Json; ports: Workspace }, Context, Metadata>;
  /** Sees each result before it is stored. The call has run by then. */
  readonly toolResult?: Check<CheckedResult, { output: unknown; shown: unknown }, Context, Metadata>;
  /** Sees the whole text of each reply. It is called separately for the reply's thinking. */
  readonly response?: Check<{ text: string }, { text: string }, Context, Metadata>;
  /**
   * Makes a filter for each reply, so that it can stream although the rule has `response`. Without this,
   * nothing is shown until the reply is whole.
   */
  readonly stream?: () => StreamFilter;
  /** Keeps the thread and its subagents away from remote models and embedders. */
  readonly localOnly?: boolean;
}
