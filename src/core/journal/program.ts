import type { MaybePromise } from "../async.js";
import type { Json } from "../json.js";
import type { RunContext } from "./context.js";
import type { Draft, History } from "./entry.js";
import type { LeaseOptions } from "./lease.js";
import type { Scope } from "./scope.js";
import type { Served, StopReason } from "./turns.js";

/** The answers for `resume`, each under the `id` of the interrupt that it answers. */
export type Answers = Readonly<Record<string, unknown>>;

/** The options that every resume of an agent, a graph or a team takes. A new run takes them too. */
export interface ResumeOptions<Context = unknown> extends LeaseOptions {
  /** Ends the run as `stopped`, with the reason `aborted`. */
  signal?: AbortSignal;
  /**
   * Live objects, such as a database client, which tools and nodes get as `ctx.context`. They are never
   * stored, so pass them again on resume.
   */
  context?: Context;
  /** What to do if the thread is already running: throw `busy`, which is the default, or wait for it. */
  ifBusy?: "throw" | "queue";
  /**
   * Whose thread it is, such as a user's id. It stays with the thread, and a run that names another is refused.
   * Cached replies and memories are kept apart by it, and `eraseOwner` finds the thread by it.
   */
  owner?: string;
  /** @internal It comes from `wake`. A resume then continues only what is due or has crashed. */
  isWaking?: boolean;
  /** @internal It comes from a server. */
  served?: Served;
  /** @internal Middleware that binds every agent of the run. */
  imposed?: readonly unknown[];
}

/** The options that every new run of an agent, a graph or a team takes. */
export interface StartOptions<Context = unknown, Metadata = unknown> extends ResumeOptions<Context> {
  /** The thread to continue or create. The default is a new one. */
  thread?: string;
  /**
   * JSON that tools and nodes get as `ctx.metadata`. It stays with the thread until a later run gives its
   * own.
   */
  metadata?: Metadata;
  /**
   * Makes a request safe to repeat. If the thread has seen this key, that run is continued or its result is
   * returned, and the input is not added again. It needs a `thread`.
   */
  key?: string;
  /**
   * What to do if the thread is paused: throw `thread_paused`, which is the default, or decline what is
   * pending and go on with this input.
   */
  ifPaused?: "throw" | "decline";
  /** From this input on, the thread and its subagents use no remote model or embedder. */
  localOnly?: boolean;
  /** Runs that name the same team share `ctx.state("team")`. */
  team?: string;
  /**
   * The `ctx` of a tool call or node. The run then takes place inside it: in its thread, under its signal and
   * on its stream.
   */
  parent?: RunContext;
  /** @internal Makes the thread a trial. */
  isTrial?: boolean;
}

export const RESUME_OPTIONS = [
  "signal",
  "context",
  "ifBusy",
  "owner",
  "takeover",
  "leaseMs",
  "isWaking",
  "served",
  "imposed",
] as const;
const FOR_NEW_INPUT = [
  "thread",
  "metadata",
  "key",
  "ifPaused",
  "localOnly",
  "team",
  "parent",
  "isTrial",
] as const;
export const START_OPTIONS = [...RESUME_OPTIONS, ...FOR_NEW_INPUT] as const;

/** What an agent or a graph supplies for one run. The runner supplies leases, pauses, keys and nesting. */
export interface Program<Report> {
  readonly kind: "agent" | "graph";
  /** The entries that add the input to `history`. Absent on resume. If it throws, nothing is written. */
  begin?(history: History, scope: Scope): MaybePromise<Draft[]>;
  /** Emits the events that tell of those entries, once they are written. */
  announce?(scope: Scope, drafts: readonly Draft[]): void;
  /** Throws if `history` cannot be continued. Nothing is written then. */
  check?(history: History): void;
  /** Throws if `begin` could not take this input, which is for a later turn. */
  checkInput?(input: Json): void;
  /** Works on from wherever the journal ends. Returns a reason if it stopped short. */
  advance(scope: Scope): Promise<StopReason | undefined>;
  /** Reads the result of the last turn in `history`. */
  report(history: History): MaybePromise<Report>;
  /** What later turns need of `history`, as JSON. They get it as `folded`. Without this, a run reads the whole thread. */
  fold?(history: History): unknown;
  /** Whether its input has reached the thread by another way while it was queued. */
  delivered?(): boolean;
}
