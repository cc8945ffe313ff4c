import { ulid } from "ulid";
import type { MaybePromise } from "../core/async.js";
import { contextOf, type RunContext } from "../core/journal/context.js";
import type { Progress } from "../core/journal/events.js";
import { Journal } from "../core/journal/journal.js";
import { memoryStore } from "../core/journal/memory-store.js";
import { type Environment, Scope } from "../core/journal/scope.js";
import type { Json } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import type { Store } from "../core/ports/store.js";

/** The values that a tool under test finds in the `ctx` from `toolContext()`. */
export interface ToolContextOptions<Context, Metadata> {
  context?: Context;
  metadata?: Metadata;
  /** The id of the thread. The default is "test". */
  thread?: string;
  owner?: string;
  signal?: AbortSignal;
  /** Makes `ctx.isLocalOnly()` return true. */
  localOnly?: boolean;
  /** The store that keeps the `global` state. The default is a new one in memory. */
  store?: Store;
  /** Answers `ctx.interrupt` at once. Without it, that throws as it does when a run pauses. */
  answer?(question: Json): MaybePromise<unknown>;
}

/**
 * The `ctx` that `toolContext()` returns. It also keeps what the tool emitted and asked, for a test to check.
 */
export interface ToolContext<Context = unknown, Metadata = unknown> extends RunContext<Context, Metadata> {
  /** What was given to `ctx.emit`. */
  readonly emitted: readonly Json[];
  /** What was given to `ctx.interrupt`. */
  readonly questions: readonly Json[];
}

/** Keeps its entries in memory, so it needs no lease and leaves no timer running. */
class UnstoredJournal extends Journal {
  override async commit(): Promise<void> {}

  override whenStored(action: () => void): void {
    action();
  }
}

/**
 * Makes a `ctx` with which a test can call a tool or a graph's node directly, with no agent and no model.
 * Steps, state and subagents work as they do in a run.
 *
 * @example
 * ```ts
 * import { tool } from "victor-edge";
 * import { toolContext } from "victor-edge/testing";
 *
 * const whoAmI = tool({ name: "who_am_i", description: "Names the user", execute: (_, ctx) => ctx.owner });
 * const output = await whoAmI.execute({}, toolContext({ owner: "ana" })); // "ana"
 * ```
 */
export function toolContext<Context = unknown, Metadata = unknown>(
  options: ToolContextOptions<Context, Metadata> = {},
): ToolContext<Context, Metadata> {
  checkOptions("toolContext()", options, [
    "context",
    "metadata",
    "thread",
    "owner",
    "signal",
    "localOnly",
    "store",
    "answer",
  ]);
  const { context, metadata, owner, answer, thread = "test", store = memoryStore() } = options;
  const [emitted, questions]: [Json[], Json[]] = [[], []];
  const listener = (event: Progress) => void (event.type === "custom" && emitted.push(event.data));
  const signal = options.signal ?? new AbortController().signal;
  const environment: Environment = { signal, origin: { runId: ulid() }, listener, context, metadata };

  const turn = { kind: "agent", id: ulid(), owner };
  const journal = new UnstoredJournal(store, thread, () => {});
  const root = new Scope(
    { journal, turn, questions: new Map(), pending: new Set(), locals: new Map() },
    environment,
  );
  root.write("run.start", turn);
  root.keepLocal(options.localOnly);

  const answering = (ctx: RunContext<Context, Metadata>): RunContext<Context, Metadata> => ({
    ...ctx,
    step: (name, work) => ctx.step(name, (inner) => work(answering(inner))),
    async interrupt<Answer>(question: unknown = null) {
      questions.push(question as Json);
      return (await (answer ? answer(question as Json) : ctx.interrupt(question))) as Answer;
    },
  });
  return { ...answering(contextOf(root.child("test:1.0"))), emitted, questions };
}
