import { ulid } from "ulid";
import { checkCounts, invalidArgument } from "../errors.js";
import { createThread } from "../journal/create-thread.js";
import type { History } from "../journal/entry.js";
import { type EventStream, eventStream, type Observer } from "../journal/event-stream.js";
import {
  type Answers,
  type Program,
  RESUME_OPTIONS,
  type ResumeOptions,
  START_OPTIONS,
  type StartOptions,
} from "../journal/program.js";
import { endingOf } from "../journal/root-run.js";
import { Runner } from "../journal/runner.js";
import { type Outcome, turnsOf } from "../journal/turns.js";
import {
  type Continue,
  continuing,
  type Due,
  type SignalOptions,
  signalThread,
  type WakeOptions,
  type Woken,
  wakeThreads,
} from "../journal/wake.js";
import { isPlainObject } from "../json.js";
import { checkOptions } from "../options.js";
import type { Entry, Store, ThreadStatus } from "../ports/store.js";
import { applyChanges, type State } from "./changes.js";
import { type Definition, type Limits, START } from "./definition.js";
import { advance, inputStep } from "./engine.js";
import { merge } from "./reducers.js";
import { route } from "./routing.js";
import { checkContinuable, progressOf, stateAfter, stepsOf } from "./steps.js";

const LIMITS = ["maxSteps", "maxConcurrency"] as const;
export const GRAPH_RUN_OPTIONS = [...START_OPTIONS, ...LIMITS] as const;
const ON_COMPILE = "That is an option of compile().";
const MISPLACED = { store: ON_COMPILE, interruptBefore: ON_COMPILE, interruptAfter: ON_COMPILE };

/** The options of one run of a graph, a workflow or a team, such as its thread and its limits. */
export interface GraphRunOptions<Context = unknown, Metadata = unknown>
  extends StartOptions<Context, Metadata>,
    Limits {}

/** The options for resuming a thread of a graph, a workflow or a team. */
export interface GraphResumeOptions<Context = unknown> extends ResumeOptions<Context>, Limits {}

/** What a run of a graph returns: how it ended, and the state that it reached. */
export interface GraphResult<S, Status extends ThreadStatus = "done" | "paused" | "stopped">
  extends Outcome<Status> {
  /** The state after the last step that finished. It is a copy, which you may change. */
  state: S;
}

/** One step in the history of a graph's thread. The nodes of a step run in parallel. */
export interface GraphStep<S> {
  /** The step's number, from 0. Pass it to `fork` to branch off here. */
  step: number;
  /** The nodes that ran, or `START` for an input. */
  ran: readonly string[];
  /** The nodes that were due after this step. */
  next: readonly string[];
  /**
   * The state after this step. It is worked out each time that it is read, so that a long history stays
   * small.
   */
  readonly state: S;
}

/** A graph that is ready to run, on any number of threads. `StateGraph.compile()` makes one. */
export class CompiledGraph<S extends object, Context = unknown, Metadata = unknown> {
  /** @internal */
  readonly definition: Definition;
  readonly #runner: Runner;

  /** @internal */
  constructor(definition: Definition, store: Store | undefined) {
    this.definition = definition;
    this.#runner = new Runner(store);
  }

  /** The store that holds this graph's threads. */
  get store(): Store {
    return this.#runner.store;
  }

  /** Runs from `START`. On a thread that has run before, the input is an update to its state. */
  async invoke(input: Partial<S>, options: GraphRunOptions<Context, Metadata> = {}): Promise<GraphResult<S>> {
    return this.#start(input, options);
  }

  /** Runs as `invoke` does, and yields events as they happen. Leaving the loop early aborts the run. */
  stream(input: Partial<S>, options: GraphRunOptions<Context, Metadata> = {}): EventStream<GraphResult<S>> {
    return eventStream((observer) => this.#start(input, options, observer));
  }

  /** Answers a paused thread's interrupts, or continues one that crashed, failed, stopped or was forked. */
  async resume(
    thread: string,
    answers?: Answers,
    options: GraphResumeOptions<Context> = {},
  ): Promise<GraphResult<S>> {
    return this.#resume(thread, answers, options);
  }

  /** Resumes as `resume` does, and yields events as they happen. */
  resumeStream(
    thread: string,
    answers?: Answers,
    options: GraphResumeOptions<Context> = {},
  ): EventStream<GraphResult<S>> {
    return eventStream((observer) => this.#resume(thread, answers, options, observer));
  }

  /**
   * Continues the threads whose sleep, time limit, signal or scheduled turn has come, and returns how each run
   * ended. A server does this by itself. In a script, call it from a timer or a cron job.
   */
  wake(options: WakeOptions<Context> = {}): Promise<Woken[]> {
    return wakeThreads(this.store, options, this.#continuing(options));
  }

  /**
   * Stores a signal for a thread's `ctx.waitFor(name)`. If the thread waits for it, this continues the run and
   * returns its result. Otherwise the signal is kept until the thread asks for it.
   */
  signal(
    thread: string,
    name: string,
    value?: unknown,
    options: SignalOptions<Context> = {},
  ): Promise<GraphResult<S> | undefined> {
    return signalThread(this.store, [thread, name, value], options, this.#continuing(options));
  }

  /** Reads a thread's state and status from the store. It also works while the thread is running. */
  async state(thread: string): Promise<GraphResult<S, ThreadStatus>> {
    const { history, outcome } = await this.#runner.read(thread, "graph", "recent");
    return { ...outcome, ...this.#report(history) };
  }

  /** Every step of a thread, oldest first. */
  async history(thread: string): Promise<GraphStep<S>[]> {
    const steps = stepsOf((await this.#runner.read(thread, "graph")).history);
    return steps.map(({ ran, next }, step) => ({
      step,
      ran,
      next: next.map(({ node }) => node),
      get state() {
        return structuredClone(stateAfter(steps.slice(0, step + 1))) as S;
      },
    }));
  }

  /**
   * Copies a thread up to `step`, by default its last, and returns the copy's id. `update` goes through the
   * reducers, and that step's routers then choose again, with `context`. Resuming the copy runs what is due.
   */
  async fork(
    thread: string,
    options: { step?: number; update?: Partial<S>; thread?: string; context?: Context } = {},
  ): Promise<string> {
    checkOptions("fork()", options, ["step", "update", "thread", "context"]);
    return createThread(this.store, options.thread ?? ulid(), await this.entriesOfFork(thread, options));
  }

  /** @internal They end with a `run.end`. */
  async entriesOfFork(
    thread: string,
    options: { step?: number; update?: Partial<S>; context?: Context },
  ): Promise<Entry[]> {
    const { history } = await this.#runner.read(thread, "graph");
    const steps = stepsOf(history);
    const { step = steps.length - 1, update = {} } = options;
    const last = steps[step];
    if (!last) throw invalidArgument(`Thread "${thread}" has steps 0 to ${steps.length - 1}, not ${step}.`);

    const position = history.entries.findIndex(({ data }) => data === (last as unknown));
    const before = stateAfter(steps.slice(0, step + 1));
    const changes = merge(before, [{ node: START, updates: [update as State] }], this.definition.reducers);
    let { next } = last;
    if (changes.length) {
      const { metadata } = turnsOf(history).findLast(({ from }) => from <= position) ?? {};
      const ctx = { signal: new AbortController().signal, context: options.context, metadata };
      const due = last.ran.includes(START) ? [] : (steps[step - 1]?.next ?? []);
      const waiting = due.filter(({ node }) => !last.ran.includes(node));
      next = await route(this.definition, last.ran, waiting, applyChanges(before, changes), ctx);
    }
    const entry = history.entries[position];
    const tail = [
      { ...entry, data: { ...last, changes: [...last.changes, ...changes], next } },
      { ...entry, type: "run.end", data: endingOf(next.length ? "forked" : undefined) },
    ] as unknown as Entry[];
    return [...history.entries.slice(0, position), ...tail];
  }

  /** @internal Graphs may share a store, and only the node that set the time tells whose thread it is. */
  owns({ kind, asker }: Due): boolean {
    return kind === "graph" && (!asker || this.definition.nodes.has(asker.slice(0, asker.lastIndexOf(":"))));
  }

  #continuing(options: WakeOptions | SignalOptions): Continue<GraphResult<S>> {
    return continuing(
      { owns: this.owns.bind(this), start: this.invoke.bind(this), resume: this.resume.bind(this) },
      options,
    );
  }

  async #start(input: Partial<S>, options: GraphRunOptions, observer?: Observer): Promise<GraphResult<S>> {
    checkOptions("A graph's run", options, GRAPH_RUN_OPTIONS, MISPLACED);
    const begin: Program<unknown>["begin"] = async (history, { environment: ctx }) => [
      ["graph.step", await inputStep(this.definition, progressOf(history).state, input, ctx)],
    ];
    return this.#runner.run({ ...this.#program(options), begin }, options, observer);
  }

  async #resume(
    thread: string,
    answers: Answers | undefined,
    options: GraphResumeOptions,
    observer?: Observer,
  ) {
    checkOptions("A graph's resume", options, [...RESUME_OPTIONS, ...LIMITS], MISPLACED);
    return this.#runner.resume(this.#program(options), thread, answers, options, observer);
  }

  #program({ maxSteps, maxConcurrency }: Limits): Program<{ state: S }> {
    const limits = { maxSteps, maxConcurrency };
    checkCounts(1, limits);
    return {
      kind: "graph",
      fold: progressOf,
      checkInput: this.definition.checkInput ?? checkUpdate,
      check: (history) => checkContinuable(this.definition, history),
      advance: (scope) => advance(this.definition, scope, limits),
      report: (history) => this.#report(history),
    };
  }

  #report(history: History): { state: S } {
    return (this.definition.report?.(history) ?? {
      state: structuredClone(progressOf(history).state),
    }) as { state: S };
  }
}

function checkUpdate(input: unknown): void {
  if (!isPlainObject(input))
    throw invalidArgument(
      "This thread is a graph's, so a later turn's input is an object with the keys that change.",
    );
}
