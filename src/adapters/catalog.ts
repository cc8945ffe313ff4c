// What a server offers, over HTTP or MCP.

import { Agent } from "../core/agent/agent.js";
import { callTool } from "../core/agent/call-tool.js";
import type { Middleware } from "../core/agent/middleware.js";
import type { Schema } from "../core/agent/schema.js";
import { type Tool, toolboxOf } from "../core/agent/tool.js";
import { invalidArgument, VictorError } from "../core/errors.js";
import { START } from "../core/graph/definition.js";
import { StateGraph } from "../core/graph/state-graph.js";
import type { RunEvent } from "../core/journal/events.js";
import { memoryStore } from "../core/journal/memory-store.js";
import type { Answers } from "../core/journal/program.js";
import type { Due } from "../core/journal/wake.js";
import type { JsonObject } from "../core/json.js";
import type { Store } from "../core/ports/store.js";
import { ownerPrefix } from "../core/records/owners.js";

/** An agent, a compiled graph or workflow, or a team. */
export interface Runnable {
  readonly store: Store;
  stream(input: never, options: object): AsyncIterable<RunEvent>;
  resumeStream(thread: string, answers: Answers | undefined, options: object): AsyncIterable<RunEvent>;
  state(thread: string): Promise<unknown>;
  /** @internal Whether it has the tool or node for which a thread is due. */
  owns?(due: Due): boolean;
}

/**
 * The options of a run that cannot be stored with its thread. A host, such as a Durable Object or a Temporal
 * worker, gives them anew at each start and resume.
 */
export interface LiveOptions {
  /** Live objects, which tools and nodes get as `ctx.context`. */
  context?: unknown;
  /** For an agent: the schema that its answer must match. */
  output?: Schema<unknown>;
  /** For a graph: how many steps one run may take. */
  maxSteps?: number;
  /** For a graph: how many nodes of one step run at once. */
  maxConcurrency?: number;
}

/** A host has one set of options for all that it runs, and each kind refuses the other's. */
export function liveOptionsFor<Options extends LiveOptions>(runnable: Runnable, options: Options): object {
  const { output, maxSteps, maxConcurrency, ...common } = options;
  return runnable instanceof Agent ? { ...common, output } : { ...common, maxSteps, maxConcurrency };
}

/** The run for what a thread has due. With nothing `due`, it carries on a run that crashed. */
export function streamFor(runnable: Runnable, thread: string, due: Due | undefined, options: object) {
  const waking = { ...options, isWaking: true };
  return due?.start
    ? runnable.stream(due.start.input as never, { ...waking, thread, key: due.start.key })
    : runnable.resumeStream(thread, {}, waking);
}

/**
 * The agents, workflows, teams and tools that a server offers, over HTTP or MCP. All must have the same
 * store.
 */
export interface Offer {
  /** The agent that answers when a request names none. Its name is "default". */
  agent?: Agent<never, never>;
  /** More agents, by the names that clients use. */
  agents?: Readonly<Record<string, Agent<never, never>>>;
  /** Compiled graphs and workflows, by name. */
  workflows?: Readonly<Record<string, Runnable>>;
  /** Teams, by name. */
  teams?: Readonly<Record<string, Runnable>>;
  /** Tools that a client may call with no model. They run under `use`. */
  tools?: readonly Tool<never, unknown, never, never>[];
  /** The middleware for direct calls of `tools`. The default is that of `agent`, with its policy. */
  use?: readonly Middleware<never, never>[];
  /** Where threads are saved. The default is the store of what is served, or else memory. */
  store?: Store;
}

export const OFFER_OPTIONS = ["agent", "agents", "workflows", "teams", "tools", "use", "store"] as const;

export const KINDS = ["agents", "workflows", "teams", "tools"] as const;
export type Kind = (typeof KINDS)[number];
const DEFAULT_AGENT = "default";

export interface Offered {
  kind: Kind;
  name: string;
  description: string;
  /** The JSON Schema of a tool's input. */
  parameters?: JsonObject;
  tool?: Tool;
  runnable: Runnable;
}

export class Catalog {
  readonly store: Store;
  readonly all: readonly Offered[];

  constructor({
    agent,
    agents,
    workflows = {},
    teams = {},
    tools = [],
    use = agent?.options.use ?? [],
    store,
  }: Offer) {
    const named = { agents: { ...(agent && { [DEFAULT_AGENT]: agent }), ...agents }, workflows, teams };
    const runnables = (["agents", "workflows", "teams"] as const).flatMap((kind) =>
      Object.entries<Runnable>(named[kind]).map(([name, runnable]) => ({
        kind,
        name,
        runnable,
        description: `Run the ${kind.slice(0, -1)} "${name}".`,
      })),
    );
    this.store = store ?? runnables[0]?.runnable.store ?? memoryStore();
    const apart = runnables.find(({ runnable }) => runnable.store !== this.store);
    if (apart)
      throw invalidArgument(
        `"${apart.name}" has a store of its own, as each has by default. Give all that is served the same \`store\`, such as \`agent.store\`.`,
      );

    const { specs, byName } = toolboxOf(tools as Tool[]);
    const callable = specs.map((spec): Offered => {
      const tool = byName.get(spec.name) as Tool;
      return { ...spec, kind: "tools", tool, runnable: callerOf(tool, use as Middleware[], this.store) };
    });
    this.all = [...runnables, ...callable];
  }

  /** With no name, the first of its kind. */
  find(kind: Kind, name?: string): Offered {
    const ofKind = this.all.filter((offered) => offered.kind === kind);
    const found = ofKind.find((offered) => name === undefined || offered.name === name);
    if (found) return found;
    throw new VictorError(
      "not_found",
      `"${name ?? DEFAULT_AGENT}" is not among the ${kind}: ${ofKind.map((other) => other.name).join(", ") || "none"}.`,
    );
  }
}

/** A call as a run of its own, so that it is judged, stored and paused as an agent's is. Its state gets the `output`. */
function callerOf(tool: Tool, use: readonly Middleware[], store: Store): Runnable {
  const graph = new StateGraph<{ args: object; output: unknown }>()
    .addNode(tool.name, async ({ args }, parent) => ({
      output: await callTool(tool, args, use, { parent, key: "call" }),
    }))
    .addEdge(START, tool.name)
    .compile({ store });
  return {
    store,
    stream: (args, options) => graph.stream({ args }, options),
    resumeStream: (...args) => graph.resumeStream(...args),
    state: (thread) => graph.state(thread),
  };
}

/**
 * Who is making a request to the server, as its `auth` function says. None of it comes from the request's
 * body.
 */
export interface Caller {
  /** The user's id. Each owner has threads of their own, which other owners cannot reach. */
  owner?: string;
  /** Staff see and answer what waits in every owner's threads. */
  staff?: boolean;
  /** Stored as the `by` of this caller's approvals. The default is `owner`. */
  name?: string;
  /** Given to each run that this caller starts. Only staff are shown it. */
  metadata?: unknown;
  /** Live objects, which tools and nodes get as `ctx.context` in this caller's runs. */
  context?: unknown;
}

/** The start of the stored ids of this caller's threads. */
export const prefixOf = ({ owner }: { owner?: string }) => (owner === undefined ? "" : ownerPrefix(owner));
