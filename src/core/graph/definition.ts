import type { Effect } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { History } from "../journal/entry.js";
import type { State } from "./changes.js";
import type { Reducers } from "./reducers.js";

/** Stands for the beginning of a graph. Add an edge from it to each node that runs first. */
export const START = "__start__";
/** Stands for the end of a graph. An edge or a router that leads to it ends that branch. */
export const END = "__end__";

/** The retries, time limit and effects of one node, for `addNode`. */
export interface NodeOptions {
  /** How often a node that throws is tried again. The default is 0. */
  retries?: number;
  /** The wait before the first retry, which doubles each time. The default is 200. */
  retryDelayMs?: number;
  /** Which errors are worth another try. The default is all but a `VictorError` that is not `retryable`. */
  retryOn?(error: unknown): boolean;
  /**
   * How long each try may take. After that `ctx.signal` is aborted, and whatever the node returns later is
   * dropped. By default there is no limit.
   */
  timeoutMs?: number;
  /**
   * What the node's own code does, apart from the agents that it runs. A fork from the inspector asks before it
   * runs a node, unless that only reads. The default is `["write"]`, and `["read"]` for an `agentNode`.
   */
  effects?: readonly Effect[];
}

/** The bodies that do nothing but run agents, whose tools ask for themselves. */
export const harmlessBodies = /* @__PURE__ */ new WeakSet<object>();

export function harmless<Body extends object>(body: Body): Body {
  harmlessBodies.add(body);
  return body;
}

export interface GraphNode extends NodeOptions {
  /** Its place in the order of declaration. */
  readonly rank: number;
  readonly body: ((state: never, ctx: RunContext) => unknown) | Definition;
}

/** What a router returns, in a list, to run a node once for each of several inputs. */
export interface FanOut {
  /** The name of the node to run. */
  node: string;
  /**
   * What the node gets as its state. An object is merged over the graph's state, and any other value replaces
   * it.
   */
  input: unknown;
}

/**
 * The function of a conditional edge, which chooses from the state where the graph goes next. It returns a
 * node's name, `END`, a key of the edge's `destinations`, or a list of names and fan-outs to run in parallel.
 */
export type Router<S, Context = unknown, Metadata = unknown> = (
  state: Readonly<S>,
  ctx: Pick<RunContext<Context, Metadata>, "signal" | "context" | "metadata">,
) => MaybePromise<string | boolean | readonly (string | FanOut)[]>;

export interface Edge {
  readonly from: string;
  /** The node that each answer leads to. A router that did not list them may lead anywhere. */
  readonly to?: ReadonlyMap<string, string>;
  readonly router?: Router<State>;
}

export interface Limits {
  /** How many steps one call of `invoke` or `resume` may take. The default is 1,000. */
  maxSteps?: number;
  /** How many nodes of one step run at once. The default is all. */
  maxConcurrency?: number;
}

export interface Breakpoints {
  /** Pauses before each of these nodes. `resume` with no answers goes on. */
  interruptBefore?: readonly string[];
  /** Pauses once a step with one of these nodes is stored. */
  interruptAfter?: readonly string[];
}

/** What a team adds to its graph. */
export interface Extras {
  /** @internal Middleware that binds every agent in the graph. */
  inheritedMiddleware?: readonly unknown[];
  /** @internal What a result holds in place of the state. */
  report?(history: History): object;
  /** @internal Throws if a turn could not begin with this, where that is not an update to the state. */
  checkInput?(input: unknown): void;
  /** @internal Set if no node has an effect of its own. */
  isHarmless?: boolean;
}

/** A checked graph. */
export interface Definition extends Limits, Breakpoints, Extras {
  readonly nodes: ReadonlyMap<string, GraphNode>;
  /** By the node that they leave. */
  readonly edges: ReadonlyMap<string, readonly Edge[]>;
  readonly reducers: Reducers<State>;
  /** The nodes that a join waits for, worked out when first needed. */
  readonly feeders: Map<string, ReadonlySet<string>>;
}

/** A node that is due to run. */
export interface Task {
  readonly node: string;
  readonly from: string;
  /** Present in a fan-out. */
  readonly input?: unknown;
}
