import type { MaybePromise } from "../async.js";
import { invalidArgument } from "../errors.js";
import { type Json, toJson, toOptionalJson } from "../json.js";
import { checkOptions } from "../options.js";
import { dataOf } from "./entry.js";
import { checkSignalName } from "./inbox.js";
import { schedule } from "./schedules.js";
import type { Scope } from "./scope.js";
import { type SharedState, type StateScope, sharedState } from "./shared-state.js";
import { timeOf, wait } from "./waits.js";

/**
 * The `ctx` that every tool and node is given. It describes the run, and can pause it, emit events and keep
 * state. Pass it as `parent` to run an agent or a graph inside this one.
 */
export interface RunContext<Context = unknown, Metadata = unknown> {
  /**
   * Is aborted when the run is cancelled or the node runs out of time. Pass it on to slow work, such as
   * `fetch`.
   */
  readonly signal: AbortSignal;
  /** The caller's live objects, such as a Worker's `env`. Never stored, so pass it again on resume. */
  readonly context: Context;
  /**
   * The JSON that was given to the run as `metadata`. It is stored with the thread, so it is there after a
   * resume too.
   */
  readonly metadata: Metadata;
  /** The id of the thread. */
  readonly thread: string;
  /** Whose thread it is, if a run named its `owner`. A server names whoever signed in. */
  readonly owner?: string;
  /**
   * Says which agent or graph of the thread this belongs to: "" for the thread's own, or else the path of a
   * subagent or subgraph.
   */
  readonly path: string;
  /** The member of a team that this runs in, if any. */
  readonly member?: string;
  /** How many tokens the window of the calling agent's model holds, if that is known. Size a result by it. */
  readonly contextWindow?: number;
  /** Unique to this call or node visit, and the same on every resume. Use it as an idempotency key. */
  readonly callId: string;
  /** Whether the thread holds local-only data by now. Check it before you send anything out. */
  isLocalOnly(): boolean;
  /**
   * Whether the thread only tries something out, as a fork from the inspector and the run of a saved case do.
   * Middleware that has an effect of its own, outside any tool, should then leave that out.
   */
  isTrial(): boolean;
  /** Sends `data` to the stream, as a `custom` event. */
  emit(data: unknown): void;
  /** Runs `work` once and stores its result, which a resumed run gets without running it again. */
  step<T>(name: string, work: (ctx: RunContext<Context, Metadata>) => MaybePromise<T>): Promise<T>;
  /** Pauses the run. On resume the call or node starts again from its top, and this returns the answer. */
  interrupt<Answer = Json>(question?: unknown): Promise<Answer>;
  /**
   * Pauses the run for this many milliseconds, or until this date. No process or timer waits meanwhile. When
   * the thread is woken, the call or node starts again from its top, and this returns at once.
   */
  sleep(until: number | Date): Promise<void>;
  /**
   * Pauses the run, as `sleep` does, until the thread gets a signal of this name, and returns the signal's
   * value. It returns `undefined` after `timeoutMs`.
   */
  waitFor<Value = Json>(name: string, options?: { timeoutMs?: number }): Promise<Value | undefined>;
  /**
   * Has the thread take a turn with this input after this many milliseconds, or at this date. The run goes on,
   * and so can the thread meanwhile. The input is for the thread's own agent, graph or team.
   */
  schedule(when: number | Date, input: unknown): Promise<void>;
  /** Returns stored values that outlive this call or node. `scope` says who shares them. */
  state(scope: StateScope): SharedState;
}

/** How many questions and state changes a visit has made. Each is found again on resume by its number. */
export interface ReplayCounts {
  questions: number;
  changes: number;
}

const SCOPE = Symbol();

export function contextOf<Context, Metadata>(scope: Scope): RunContext<Context, Metadata> {
  const { run, environment, path } = scope;
  const counts: ReplayCounts = { questions: 0, changes: 0 };

  const ctx: RunContext<Context, Metadata> & { [SCOPE]: Scope } = {
    signal: environment.signal,
    context: environment.context as Context,
    metadata: environment.metadata as Metadata,
    thread: run.journal.thread,
    owner: run.turn.owner,
    path: environment.origin.path ?? "",
    member: environment.origin.member,
    contextWindow: environment.model?.contextWindow,
    callId: run.turn.id + path,
    isLocalOnly: () => run.journal.localOnly,
    isTrial: () => !!run.journal.trial,
    emit: (data) => scope.emit({ type: "custom", data: toJson(data, "event") as Json }),
    interrupt: async <Answer>(question: unknown) => scope.ask(`${++counts.questions}`, question) as Answer,
    async sleep(until) {
      await wait(scope, `${++counts.questions}`, { wakeAt: timeOf(until, "ctx.sleep()") });
    },
    async waitFor<Value>(signal: string, options?: { timeoutMs?: number }) {
      checkSignalName(signal);
      checkOptions("ctx.waitFor()", options, ["timeoutMs"], { timeout: 'Did you mean "timeoutMs"?' });
      const wakeAt = options?.timeoutMs === undefined ? undefined : timeOf(options.timeoutMs, "timeoutMs");
      return (await wait(scope, `${++counts.questions}`, { signal, wakeAt })) as Value | undefined;
    },
    schedule: async (when, input) =>
      schedule(scope, `${++counts.questions}`, timeOf(when, "ctx.schedule()"), input),
    state: (name) => sharedState(scope, name, counts),
    step: <T>(name: string, work: (ctx: RunContext<Context, Metadata>) => MaybePromise<T>) =>
      scope.spawn(`step:${name}`, async (step) => {
        let [result] = dataOf<{ value: T } & ReplayCounts>(step, "result");
        if (!result) {
          await step.commit();
          let value: T;
          try {
            value = toOptionalJson(await work(contextOf(step)), name);
          } catch (error) {
            scope.forget(`step:${name}`); // the caller may try it again
            throw error;
          }
          if (step.paused) return value; // discarded: the visit ends in a pause
          result = { value, ...counts };
          step.write("result", result);
          await run.journal.commit();
        }
        // The step may have used the outer `ctx`, and skipping it must not renumber what follows.
        counts.questions = Math.max(counts.questions, result.questions);
        counts.changes = Math.max(counts.changes, result.changes);
        return structuredClone(result.value);
      }),
    [SCOPE]: scope,
  };
  return ctx;
}

export function scopeOf(ctx: RunContext): Scope {
  const scope = (ctx as { [SCOPE]?: Scope })[SCOPE];
  if (!scope) throw invalidArgument("`parent` must be the ctx that a tool or node was given.");
  return scope;
}
