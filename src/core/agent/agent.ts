import { ulid } from "ulid";
import { checkCounts, invalidArgument } from "../errors.js";
import { createThread } from "../journal/create-thread.js";
import { type EventStream, eventStream, type Observer } from "../journal/event-stream.js";
import { type Answers, RESUME_OPTIONS, type ResumeOptions, type StartOptions } from "../journal/program.js";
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
import { checkOptions } from "../options.js";
import type { Message } from "../ports/message.js";
import { type Model, type Thinking, wrapModel } from "../ports/model.js";
import type { Sampling } from "../ports/sampling.js";
import type { Store, ThreadStatus } from "../ports/store.js";
import { Chat } from "./chat.js";
import { checkAgentOptions, checkResumeOptions, checkRunOptions } from "./check-options.js";
import { withCompaction } from "./compaction/compacting.js";
import { type AgentInput, partsOf } from "./input.js";
import type { Middleware } from "./middleware.js";
import type { PastMessage } from "./past.js";
import {
  type AgentReport,
  admitting,
  agentProgram,
  compactionProgram,
  reportOn,
  rewindProgram,
} from "./program.js";
import type { Schema } from "./schema.js";
import { Session } from "./session.js";
import { type Settings, type SystemPrompt, settingsOf } from "./settings.js";
import { Steering } from "./steering.js";
import type { Link } from "./stored/link.js";
import { localLink } from "./stored/local-link.js";
import { toolOfScope } from "./told.js";
import type { Tool } from "./tool.js";
import type { ToolEvents } from "./tool-events.js";

/** The tools of an agent whose runs have this context and metadata. */
export type ToolsFor<Context, Metadata> = readonly Tool<never, unknown, Context, Metadata>[];

/** The settings of `new Agent()`. Only `model` is required. */
export interface AgentOptions<Context = unknown, Metadata = unknown> extends Sampling {
  /** The language model that writes the replies, such as `ollama("qwen3:4b")`. */
  model: Model;
  /** The system prompt: a text, or a function that returns one at the start of each turn. */
  system?: SystemPrompt<Context, Metadata>;
  /** The tools that the model may call. Each needs a name of its own. */
  tools?: ToolsFor<Context, Metadata>;
  /** Where threads are saved. The default keeps them in memory, for as long as the agent lives. */
  store?: Store;
  /** Middleware, such as a policy or a budget. The first in the list is the outermost. */
  use?: readonly Middleware<Context, Metadata>[];
  /** How many replies the model may write for one input before the run stops. The default is 25. */
  maxSteps?: number;
  /** @internal Has `maxSteps` and the check for loops count only the replies since the latest resume. */
  limitsEachResume?: boolean;
  /** How often a model call that failed is tried again. The default is 2. */
  maxRetries?: number;
  /** How long one try at a model may take in all, however steadily it streams. The default is an hour. */
  modelTimeoutMs?: number;
  /** The most tokens that one reply may have. The default is the provider's own. */
  maxOutputTokens?: number;
  /** Turns a reasoning model's thinking on or off, or sets its effort. The default is the model's own. */
  thinking?: Thinking;
}

/** The options of one `agent.run()` or `agent.stream()`, such as the thread to continue. */
export interface AgentRunOptions<Output = unknown, Context = unknown, Metadata = unknown>
  extends Omit<StartOptions<Context, Metadata>, "ifBusy"> {
  /** The schema that the answer must match. The result then has the parsed answer in `output`. */
  output?: Schema<Output>;
  /** The earlier messages of a new thread, for an app that has kept them itself. */
  history?: readonly PastMessage[];
  /** Keeps only this many turns before it adds the input, as `agent.rewind()` does. Use it to edit a message. */
  rewind?: number;
  /**
   * What to do if the thread is already running. `throw`, the default, throws `busy`, and `queue` waits.
   * `steer` adds the input to this agent's running turn before its next model call, and queues if it cannot.
   */
  ifBusy?: "throw" | "queue" | "steer";
}

/** The options of `agent.resume()` and `agent.resumeStream()`. */
export interface AgentResumeOptions<Output = unknown, Context = unknown> extends ResumeOptions<Context> {
  /** The schema that the run began with. Without it the answer is checked against the JSON Schema that was stored. */
  output?: Schema<Output>;
}

/**
 * What a run of an agent returns: its `status`, the `text` of the last reply, and its `usage`. Once you have
 * checked that `status` is `done`, `output` has the type of the run's schema.
 */
export type AgentResult<Output = unknown> = Outcome &
  AgentReport<Output> &
  ({ status: "done"; output: Output } | { status: "paused" | "stopped"; output?: undefined });

/** What `agent.state()` returns: a thread's messages, its status and any interrupts that it waits on. */
export interface AgentState<Metadata = unknown> extends Outcome<ThreadStatus>, AgentReport<unknown> {
  /** The whole conversation, including what compaction has since taken out of the prompt. */
  messages: Message[];
  /** The `metadata` of the most recent run that was given any. */
  metadata: Metadata | undefined;
  /** How many turns the thread has, without those that were rewound. */
  turns: number;
}

/**
 * An agent sends your input to a model, runs the tools that the model calls, and repeats that until the model
 * has an answer. Each conversation is a thread, which is saved in the agent's store. One agent serves any
 * number of threads at once.
 *
 * @example
 * ```ts
 * import { Agent } from "victor-edge";
 * import { ollama } from "victor-edge/providers";
 *
 * const agent = new Agent({ model: ollama("qwen3:4b"), system: "Answer briefly." });
 * const { text } = await agent.run("Name three rivers.", { thread: "t1" });
 * ```
 */
export class Agent<
  Context = unknown,
  Metadata = unknown,
  Tools extends readonly unknown[] = readonly unknown[],
> {
  /** The tools that the agent was given, without those that its middleware adds. */
  readonly tools: ToolsFor<Context, Metadata>;
  /** The options that the agent was made with. Spread them to make an agent that differs a little. */
  readonly options: AgentOptions<Context, Metadata>;
  readonly #settings: Settings;
  readonly #runner: Runner;
  readonly #steering = new Steering();

  constructor(options: AgentOptions<Context, Metadata> & { tools?: Tools }) {
    checkAgentOptions(options as AgentOptions);
    const { model, use = [] } = options as AgentOptions;
    this.#settings = settingsOf({ ...(options as AgentOptions), use: withCompaction(use, model, Agent) });
    this.#runner = new Runner(options.store);
    this.tools = options.tools ?? [];
    this.options = options;
  }

  /** The store that holds this agent's threads. */
  get store(): Store {
    return this.#runner.store;
  }

  /** Adds the input to a thread, and works until the turn is done, paused or stopped. */
  run<Output = unknown>(
    input: AgentInput,
    options: AgentRunOptions<Output, Context, Metadata> = {},
  ): Promise<AgentResult<Output>> {
    return this.#start(input, options);
  }

  /** Runs as `run` does, and yields events as they happen. Leaving the loop early aborts the run. */
  stream<Output = unknown>(
    input: AgentInput,
    options: AgentRunOptions<Output, Context, Metadata> = {},
  ): EventStream<AgentResult<Output>, ToolEvents<Tools>> {
    return eventStream((observer) => this.#start(input, options, observer)) as never;
  }

  /** Answers a paused thread's interrupts, or continues one that crashed, failed or stopped. */
  resume<Output = unknown>(
    thread: string,
    answers?: Answers,
    options: AgentResumeOptions<Output, Context> = {},
  ): Promise<AgentResult<Output>> {
    return this.#resume(thread, answers, options);
  }

  /** Resumes as `resume` does, and yields events as they happen. */
  resumeStream<Output = unknown>(
    thread: string,
    answers?: Answers,
    options: AgentResumeOptions<Output, Context> = {},
  ): EventStream<AgentResult<Output>, ToolEvents<Tools>> {
    return eventStream((observer) => this.#resume(thread, answers, options, observer)) as never;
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
  ): Promise<AgentResult | undefined> {
    return signalThread(this.store, [thread, name, value], options, this.#continuing(options));
  }

  /**
   * Has the model read the system prompt and the tools now, such as while the user types, so that a new
   * thread finds them in the cache. It asks for one token, runs no middleware and stores nothing.
   */
  async warm(
    options?: Pick<StartOptions<Context, Metadata>, "signal" | "context" | "metadata">,
  ): Promise<void> {
    checkOptions("warm()", options, ["signal", "context", "metadata"]);
    const { model } = this.options;
    const reader = new Agent({
      ...this.options,
      model: wrapModel(model, (request, call) => model.generate(request, { ...call, isWarmUp: true })),
      store: undefined,
      use: this.#settings.use.map(({ tools }) => ({ tools })),
      maxSteps: 1,
      maxOutputTokens: 1,
    });
    await reader.run("Hi", options);
  }

  /** Runs a workflow on this agent's store, with its model and tools for the agent nodes. */
  runWorkflow<Input, Options, Result>(
    workflow: { runOn(agent: Agent<Context, Metadata>, input: Input, options?: Options): Result },
    input: NoInfer<Input>,
    options?: NoInfer<Options>,
  ): Result {
    return workflow.runOn(this as Agent<Context, Metadata>, input, options);
  }

  /** Runs a team on this agent's store, with its model, tools and middleware for what the team does not set. */
  runTeam<Options, Result>(
    team: { runOn(agent: Agent<Context, Metadata>, task: string, options?: Options): Result },
    task: string,
    options?: NoInfer<Options>,
  ): Result {
    return team.runOn(this as Agent<Context, Metadata>, task, options);
  }

  /** Returns a `Chat`, which sends every message to one thread. The default is a new thread. */
  chat(thread: string = ulid()): Chat<Context, Metadata, Tools> {
    return new Chat(this, thread, async (options) => {
      checkOptions("compact()", options, RESUME_OPTIONS);
      return this.#runner.run(compactionProgram(this.#settings), { ...options, thread });
    });
  }

  /** Reads a thread's messages and status from the store. It also works while the thread is running. */
  async state<Stored = Metadata>(thread: string): Promise<AgentState<Stored>> {
    const { history, outcome } = await this.#runner.read(thread, "agent");
    const session = new Session(history);
    const { transcript: messages, turns } = session;
    const metadata = turnsOf(history).at(-1)?.metadata as Stored | undefined;
    return { ...outcome, ...(await reportOn(history, undefined, session)).report, messages, metadata, turns };
  }

  /** Copies a thread up to the end of `turn`, which counts from 1, and returns the copy's id. */
  async fork(thread: string, options: { turn?: number; thread?: string } = {}): Promise<string> {
    checkOptions("fork()", options, ["turn", "thread"]);
    const { history } = await this.#runner.read(thread, "agent");
    const { marks } = new Session(history);
    const { turn = marks.length } = options;
    const mark = marks[turn - 1];
    if (!mark && options.turn !== undefined)
      throw invalidArgument(`Thread "${thread}" has turns 1 to ${marks.length}, not ${turn}.`);
    const end = mark && turn < marks.length ? turnsOf(history)[mark.run - 1]?.to : undefined;
    const copy = await createThread(this.store, options.thread ?? ulid(), history.entries.slice(0, end));
    // The turns of a `history` lie in one run.
    if (mark && marks[turn]?.run === mark.run) await this.rewind(copy, { turn });
    return copy;
  }

  /**
   * Keeps the first `turn` turns of a thread. The later ones leave the prompt and `state().messages`, and what
   * they wait for is declined. They stay in the journal, and what their tools did is not undone.
   */
  async rewind(
    thread: string,
    options: { turn: number } & Omit<ResumeOptions, "context" | "isWaking" | "served" | "imposed">,
  ): Promise<void> {
    checkOptions("rewind()", options, ["turn", "signal", "ifBusy", "owner", "takeover", "leaseMs"]);
    const { turn, ...rest } = options ?? {};
    if (turn === undefined) throw invalidArgument("rewind() needs { turn }, the number of turns to keep.");
    checkCounts(0, { turn });
    await this.#runner.run(rewindProgram(turn), { ...rest, thread: thread ?? "", ifPaused: "decline" });
  }

  /** @internal For `connect(agent)`. It comes from here, so that a page that talks to a server does not bundle it. */
  link(context: unknown): Link {
    return localLink(this as never, context);
  }

  /** @internal Agents may share a store, and only the tool that set the time tells whose thread it is. */
  owns({ kind, asker }: Due): boolean {
    const name = toolOfScope(asker);
    return kind === "agent" && (name === undefined || this.hasTool(name));
  }

  /** @internal Those that middleware adds count too. */
  hasTool(name: string): boolean {
    return this.#settings.toolbox.byName.has(name);
  }

  #continuing(options: WakeOptions | SignalOptions): Continue<AgentResult> {
    const owns = this.owns.bind(this);
    return continuing({ owns, start: this.run.bind(this), resume: this.resume.bind(this) }, options);
  }

  async #start<Output>(input: AgentInput, options: AgentRunOptions<Output>, observer?: Observer) {
    checkRunOptions(options);
    const { thread, key, output, history, rewind, ifBusy = "throw" } = options;
    const reading = partsOf(input);
    const parts = Array.isArray(reading) ? reading : await reading;
    const admit = admitting(this.#settings, parts, output);
    const program = agentProgram(this.#settings, { ...options, admit }, output, this.#steering);
    // Input with its own key, schema or mark needs a turn of its own.
    const isPlain = key === undefined && !output && !options.localOnly && !history && rewind === undefined;
    const delivered =
      ifBusy === "steer" && thread !== undefined && isPlain
        ? this.#steering.offer({ thread, owner: options.owner, admit: (running) => admit(running, options) })
        : undefined;
    try {
      const ifPaused = options.ifPaused ?? (rewind === undefined ? "throw" : "decline");
      const request = { ...options, ifPaused, ifBusy: ifBusy === "steer" ? "queue" : ifBusy } as const;
      return (await this.#runner.run({ ...program, delivered }, request, observer)) as AgentResult<Output>;
    } finally {
      delivered?.();
    }
  }

  async #resume<Output>(
    thread: string,
    answers: Answers | undefined,
    options: AgentResumeOptions<Output>,
    observer?: Observer,
  ) {
    checkResumeOptions(options);
    const program = agentProgram(this.#settings, undefined, options.output, this.#steering);
    return (await this.#runner.resume(program, thread, answers, options, observer)) as AgentResult<Output>;
  }
}
