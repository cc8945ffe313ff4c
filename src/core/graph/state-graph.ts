import { EFFECTS } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import { checkCounts } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { checkChoice, checkOptions } from "../options.js";
import type { Store } from "../ports/store.js";
import type { State } from "./changes.js";
import { CompiledGraph } from "./compiled-graph.js";
import {
  type Breakpoints,
  type Definition,
  type Edge,
  END,
  type Extras,
  type GraphNode,
  type Limits,
  type NodeOptions,
  type Router,
  START,
} from "./definition.js";
import type { Reducers } from "./reducers.js";
import { checkGraph, invalidGraph } from "./topology.js";

/**
 * The work of one node of a graph. It gets the state, which is frozen, and returns only the keys that change.
 */
export type NodeFunction<S, Context = unknown, Metadata = unknown, Update = Partial<S>> = (
  state: Readonly<S>,
  ctx: RunContext<Context, Metadata>,
) => MaybePromise<Update | void>;

/** None for a value of unchecked type, such as what `JSON.parse` gives. */
type KeysOf<Union> = 0 extends 1 & Union ? never : Union extends unknown ? keyof Union : never;

/** Makes a key that the state does not have a type error, which TypeScript skips for returned objects. */
type OnlyKeysOf<S, Update> = [Exclude<KeysOf<Update>, keyof S>] extends [never]
  ? unknown
  : { "the state has no key": Exclude<KeysOf<Update>, keyof S> };

type CheckedNode<Input, S, Context, Metadata, Update> = NodeFunction<Input, Context, Metadata, Update> &
  NoInfer<OnlyKeysOf<S, Update>>;

/**
 * The options of `StateGraph.compile()`: the store, the limits of a run, and the nodes at which it pauses.
 */
export interface CompileOptions extends Limits, Breakpoints, Extras {
  /** Where threads are saved. The default keeps them in memory, for as long as the compiled graph lives. */
  store?: Store;
}

/**
 * Builds a graph, for work whose steps you want to decide in code. Each node is a function that updates a
 * shared JSON state, and the edges say which nodes run next. Call `compile()` to get a graph that can run.
 *
 * @example
 * ```ts
 * import { END, START, StateGraph } from "victor-edge";
 *
 * const graph = new StateGraph<{ count: number }>()
 *   .addNode("add", ({ count }) => ({ count: count + 1 }))
 *   .addEdge(START, "add")
 *   .addConditionalEdges("add", ({ count }) => (count < 3 ? "add" : END))
 *   .compile();
 * const { state } = await graph.invoke({ count: 0 }); // { count: 3 }
 * ```
 */
export class StateGraph<S extends object, Context = unknown, Metadata = unknown> {
  readonly #nodes = new Map<string, GraphNode>();
  readonly #edges = new Map<string, readonly Edge[]>();
  readonly #reducers: Reducers<State>;

  /**
   * `reducers` says, for a key of the state, how a write is combined with its value. A write to any other key
   * replaces the value.
   */
  constructor(options: { reducers?: Reducers<S> } = {}) {
    checkOptions("new StateGraph()", options, ["reducers"], { store: "That is an option of compile()." });
    this.#reducers = { ...options.reducers } as Reducers<State>;
  }

  /**
   * Adds a node, whose `body` is a function or a compiled graph. Such a subgraph starts from this graph's
   * state, and writes back what it changed.
   */
  addNode<Update extends Partial<S>>(
    name: string,
    body: CheckedNode<S, S, Context, Metadata, Update> | Pick<CompiledGraph<object>, "store" | "state">,
    options?: NodeOptions,
  ): this;
  /** The target of a fan-out declares the type of what it is given. */
  addNode<Input = S, Update extends Partial<S> = Partial<S>>(
    name: string,
    body: CheckedNode<Input, S, Context, Metadata, Update>,
    options?: NodeOptions,
  ): this;
  addNode(name: string, body: object, options: NodeOptions = {}): this {
    if (!name || name === START || name === END || this.#nodes.has(name)) {
      throw invalidGraph(`The node name "${name}" is taken or empty.`);
    }
    const runnable =
      typeof body === "function" ? body : (body as CompiledGraph<object> | undefined)?.definition;
    if (!runnable) throw invalidGraph(`Node "${name}" must be a function or a compiled graph.`);
    checkOptions(`Node "${name}"`, options, ["retries", "retryDelayMs", "retryOn", "timeoutMs", "effects"]);
    const { retries, retryDelayMs, timeoutMs } = options;
    checkCounts(0, { retries, retryDelayMs, timeoutMs });
    for (const effect of options.effects ?? []) checkChoice(`An effect of node "${name}"`, effect, EFFECTS);
    this.#nodes.set(name, { ...options, rank: this.#nodes.size, body: runnable as GraphNode["body"] });
    return this;
  }

  /**
   * Makes `to` run after `from`. Several edges from one node run in parallel, and a node with none ends its
   * branch.
   */
  addEdge(from: string, to: string): this {
    return this.#add({ from, to: new Map([[to, to]]) });
  }

  /**
   * Lets a function choose what runs after `from`. The router sees the state after that step, and returns one
   * destination or several. List the `destinations`, or map the router's answers to them, so that `compile`
   * can check them and a node where branches meet knows exactly what to wait for.
   */
  addConditionalEdges(
    from: string,
    router: Router<S, Context, Metadata>,
    destinations?: readonly string[] | Readonly<Record<string, string>>,
  ): this {
    const pairs = Array.isArray(destinations)
      ? destinations.map((node): [string, string] => [node, node])
      : destinations && Object.entries<string>(destinations as Record<string, string>);
    return this.#add({ from, to: pairs && new Map(pairs), router: router as Router<State> });
  }

  /**
   * Checks that every name exists and every node can be reached, and returns a graph that can run. Later
   * changes to this builder do not affect it.
   */
  compile(given: CompileOptions = {}): CompiledGraph<S, Context, Metadata> {
    const { inheritedMiddleware: _, report: __, checkInput: ___, isHarmless: ____, ...documented } = given;
    checkOptions(
      "compile()",
      documented,
      ["store", "maxSteps", "maxConcurrency", "interruptBefore", "interruptAfter"],
      {
        checkpointer: 'Did you mean "store"?',
      },
    );
    const { store, ...options } = given;
    checkCounts(1, { maxSteps: options.maxSteps, maxConcurrency: options.maxConcurrency });
    const definition: Definition = {
      ...options,
      nodes: new Map(this.#nodes),
      edges: new Map(this.#edges),
      reducers: this.#reducers,
      feeders: new Map(),
    };
    checkGraph(definition);
    return new CompiledGraph(definition, store);
  }

  #add(edge: Edge): this {
    this.#edges.set(edge.from, [...(this.#edges.get(edge.from) ?? []), edge]);
    return this;
  }
}
