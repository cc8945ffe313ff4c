import type { Agent } from "../agent/agent.js";
import { usageOf } from "../agent/session.js";
import { invalidArgument, VictorError } from "../errors.js";
import type { CompiledGraph, GraphResumeOptions, GraphRunOptions } from "../graph/compiled-graph.js";
import { harmless } from "../graph/definition.js";
import { progressOf } from "../graph/steps.js";
import type { RunContext } from "../journal/context.js";
import type { History } from "../journal/entry.js";
import type { EventStream } from "../journal/event-stream.js";
import type { Answers } from "../journal/program.js";
import type { Outcome } from "../journal/turns.js";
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
import type { Store, ThreadStatus } from "../ports/store.js";
import { checkTeamOptions } from "./check-options.js";
import { addFinish } from "./finish.js";
import { FORMATIONS } from "./formations/index.js";
import { limitsOf, middlewareOf } from "./member-agent.js";
import { MemberRunner } from "./member-runner.js";
import type { TeamOptions } from "./options.js";
import { Plan } from "./plan.js";
import { areTurns, type Ending, failedIn, type TeamReport, type TeamState } from "./state.js";

const DEFAULT_TOOL_CALLS = 100;

/** What a run of a team returns: how it ended, the team's `output`, and what each member did. */
export interface TeamResult<Status extends ThreadStatus = "done" | "paused" | "stopped">
  extends Outcome<Status>,
    TeamReport {}

/**
 * Several agents that work on one task in a formation. `team()` makes one. It runs as a graph, so it can
 * stream, pause and survive a crash.
 */
export class Team {
  /** @internal */
  readonly options: TeamOptions;
  readonly #runner: MemberRunner;
  /** @internal */
  readonly graph: CompiledGraph<TeamState>;

  /** @internal */
  constructor(options: TeamOptions) {
    checkTeamOptions(options);
    const { agent, store = agent?.store, maxToolCalls = DEFAULT_TOOL_CALLS } = options;
    const [runner, plan] = [new MemberRunner(options, team), new Plan()];
    FORMATIONS[options.formation](runner, plan);
    addFinish(runner, plan);
    runner.roster.checkAllHaveWork();
    // A team with no model of its own may yet be given an agent, or become a member.
    if (options.model || agent) runner.check();

    const inheritedMiddleware = [
      ...middlewareOf(options).filter(({ inherit }) => inherit),
      ...limitsOf({ ...options, maxToolCalls }),
    ];
    this.options = options;
    this.#runner = runner;
    this.graph = plan.graph.compile({
      store,
      inheritedMiddleware,
      report,
      // Isolated members get workspaces, which are then merged.
      isHarmless: !options.isolate,
      checkInput: (task) => void this.#inputOf(task as string),
      maxSteps: Number.MAX_SAFE_INTEGER,
    });
  }

  /** The store that holds this team's threads. */
  get store(): Store {
    return this.graph.store;
  }

  /** Works until the team is done, paused or stopped. A team that fails is `stopped`, with a `reason` and a `problem`. */
  async run(task: string, options?: GraphRunOptions): Promise<TeamResult> {
    return this.graph.invoke(this.#inputOf(task), options) as never;
  }

  /** Runs as `run` does, and yields events as they happen. */
  stream(task: string, options?: GraphRunOptions): EventStream<TeamResult> {
    return this.graph.stream(this.#inputOf(task), options) as never;
  }

  /** Answers a paused thread's interrupts, or continues one that crashed. */
  async resume(thread: string, answers?: Answers, options?: GraphResumeOptions): Promise<TeamResult> {
    this.check();
    return this.graph.resume(thread, answers, options) as never;
  }

  /** Resumes as `resume` does, and yields events as they happen. */
  resumeStream(thread: string, answers?: Answers, options?: GraphResumeOptions): EventStream<TeamResult> {
    this.check();
    return this.graph.resumeStream(thread, answers, options) as never;
  }

  /**
   * Continues the threads whose sleep, time limit, signal or scheduled turn has come, and returns how each run
   * ended. A server does this by itself. In a script, call it from a timer or a cron job.
   */
  wake(options: WakeOptions = {}): Promise<Woken[]> {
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
    options: SignalOptions = {},
  ): Promise<TeamResult | undefined> {
    return signalThread(this.store, [thread, name, value], options, this.#continuing(options));
  }

  /** Reads a thread's status and the members' turns from the store. */
  state(thread: string): Promise<TeamResult<ThreadStatus>> {
    return this.graph.state(thread) as never;
  }

  /**
   * Returns a copy of the team that uses this agent's store, and its model, tools and middleware where the
   * team sets none.
   */
  on(agent: Agent<never, never>): Team {
    return new Team({ ...this.options, agent, store: agent.store });
  }

  /** Runs the team with this agent's store and settings. `agent.runTeam` calls this. */
  runOn(agent: Agent<never, never>, task: string, options?: GraphRunOptions): Promise<TeamResult> {
    return this.on(agent).run(task, options);
  }

  /** @internal */
  check(): void {
    this.#runner.check();
  }

  /** @internal */
  owns(due: Due): boolean {
    return this.graph.owns(due);
  }

  #continuing(options: WakeOptions | SignalOptions): Continue<TeamResult> {
    const owns = this.owns.bind(this);
    return continuing({ owns, start: this.run.bind(this), resume: this.resume.bind(this) }, options);
  }

  #inputOf(task: string): Partial<TeamState> {
    if (typeof task !== "string" || !task.trim()) throw invalidArgument("A team needs a task, as text.");
    this.check();
    return { task, turns: [], next: [], ending: null };
  }
}

/**
 * Builds a team of agents that work on one task in a formation. It throws if the team could not work, such as
 * when the formation needs a role that no member has.
 *
 * @example
 * ```ts
 * import { ollama } from "victor-edge/providers";
 * import { team } from "victor-edge/teams";
 *
 * const desk = team({
 *   formation: "pipeline",
 *   model: ollama("qwen3:4b"),
 *   members: [
 *     { id: "writer", goal: "Write a draft." },
 *     { id: "editor", goal: "Make it shorter." },
 *   ],
 * });
 * const { output } = await desk.run("Explain spring tides.");
 * ```
 */
export function team(options: TeamOptions): Team {
  return new Team(options);
}

/**
 * Turns a team into a node of a graph. `input` makes the task from the state, and `update` turns the result
 * into the keys that change. If the team fails, so does the node.
 */
export function teamNode<S, Update>(
  members: Team,
  {
    input,
    update,
  }: { input(state: Readonly<S>): string; update(result: TeamResult, state: Readonly<S>): Update },
): (state: Readonly<S>, ctx: RunContext) => Promise<Update> {
  return harmless(async (state, parent) => {
    const result = await members.run(input(state), { parent });
    if (result.status === "done") return update(result, state);
    throw teamFailed(result);
  });
}

export const teamFailed = ({ reason, problem = "" }: TeamResult) =>
  new VictorError("team_failed", `A team stopped (${reason}). ${problem}`.trim());

function report(history: History): TeamReport {
  const { turns = [], ending } = structuredClone(progressOf(history).state) as Partial<TeamState>;
  if (!areTurns(turns)) throw invalidArgument('The thread is not a team\'s: its "turns" are something else.');
  const { reason, ...rest }: Ending = ending ?? { output: "" };
  return { ...rest, failed: failedIn(turns), turns, usage: usageOf(history) };
}
