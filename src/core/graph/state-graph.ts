import type { MaybePromise } from "../async.js";
import { checkCounts } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { checkOptions } from "../options.js";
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

/** A node's function. It gets a frozen state, and returns only the keys that change. */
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

export interface CompileOptions extends Limits, Breakpoints, Extras {
  /** The default keeps threads in memory, for as long as the compiled graph lives. */
  store?: Store;
}

/** Builds a graph of nodes over a JSON state. */
export class StateGraph<S extends object, Context = unknown, Metadata = unknown> {
  readonly #nodes = new Map<string, GraphNode>();
  readonly #edges = new Map<string, readonly Edge[]>();
  readonly #reducers: Reducers<State>;

  constructor(options: { reducers?: Reducers<S> } = {}) {
    checkOptions("new StateGraph()", options, ["reducers"], { store: "That is an option of compile()." });
    this.#reducers = { ...options.reducers } as Reducers<State>;
  }

  /** A compiled graph as `body` starts from this graph's state, and writes back what it changed. */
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
    checkOptions(`Node "${name}"`, options, ["retries", "retryDelayMs", "retryOn", "timeoutMs"]);
    const { retries, retryDelayMs, timeoutMs } = options;
    checkCounts(0, { retries, retryDelayMs, timeoutMs });
    this.#nodes.set(name, { ...options, rank: this.#nodes.size, body: runnable as GraphNode["body"] });
    return this;
  }

  /** Several edges from one node run in parallel. A node with none ends its branch. */
  addEdge(from: string, to: string): this {
    return this.#add({ from, to: new Map([[to, to]]) });
  }

  /**
   * The router sees the state after its step, and returns one destination or several. Listing them, or
   * mapping its answers to them, lets `compile` check them and tells a join exactly what to wait for.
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

  /** Checks names and reachability. Later changes to this builder leave the result as it is. */
  compile(given: CompileOptions = {}): CompiledGraph<S, Context, Metadata> {
    const { inheritedMiddleware: _, report: __, ...documented } = given;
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
