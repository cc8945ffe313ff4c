import { onlyReads } from "../agent/tool.js";
import { dataOf } from "../journal/entry.js";
import { Halt, type Scope } from "../journal/scope.js";
import type { Approval, ApprovalRequest } from "../journal/turns.js";
import { isPlainObject, type Json, toJson } from "../json.js";
import { withAttempts } from "./attempts.js";
import type { State } from "./changes.js";
import { type Definition, type GraphNode, harmlessBodies, type Task } from "./definition.js";
import type { Writes } from "./reducers.js";
import { scopeName } from "./steps.js";

/** Runs a node's function or subgraph once, and returns what it wrote. */
export type Execute = (body: GraphNode["body"], state: State, visit: Scope) => Promise<State[]>;

/** The nodes of a subgraph ask for themselves. */
const mayHaveEffect = ({ isHarmless }: Definition, { body, effects }: GraphNode) =>
  !isHarmless &&
  typeof body === "function" &&
  (effects ? !onlyReads({ effects }) : !harmlessBodies.has(body));

/** One task of one step. */
export class NodeRun implements Writes {
  readonly node: string;
  updates: readonly State[] = [];
  readonly #name: string;
  readonly #scope: Scope;
  #isNew = false;

  constructor(
    private readonly graph: Definition,
    private readonly parent: Scope,
    private readonly task: Task,
    private readonly step: number,
    index: number,
    private readonly execute: Execute,
  ) {
    this.node = task.node;
    this.#name = scopeName(task, step, index);
    this.#scope = this.#enter(parent.signal);
  }

  /** Runs the node, unless the journal has its result. */
  async run(state: State): Promise<void> {
    const { graph, node, step } = this;
    const scope = this.#scope;
    const [result] = dataOf<Writes>(scope, "result");
    if (result) {
      this.updates = result.updates;
      return;
    }
    if (graph.interruptBefore?.includes(node)) scope.ask("before", { node, when: "before" }, "breakpoint");
    const definition = graph.nodes.get(node) as GraphNode;
    const standIn = mayHaveEffect(graph, definition) && this.#askInTrial();
    if (standIn) {
      [this.updates, this.#isNew] = [[standIn], true];
      return;
    }
    await scope.commit();
    scope.emit({ type: "node_start", node, step });

    const { input } = this.task;
    const seen =
      input === undefined ? state : isPlainObject(input) ? Object.freeze({ ...state, ...input }) : input;
    const enter = (signal: AbortSignal) => this.#enter(signal);
    const body = (visit: Scope) => this.execute(definition.body, seen as State, visit);
    this.updates = await withAttempts(node, definition, scope, enter, body);
    this.#isNew = true;
  }

  /** Stores the result by itself, so that the node never runs again whatever happens to its step. */
  store(): void {
    if (!this.#isNew) return;
    this.updates = this.updates.map((update) => toJson(update, "state"));
    this.#scope.write("result", { updates: this.updates });
    this.announce();
  }

  announce(): void {
    if (!this.#isNew || !this.#scope.environment.listener) return;
    const update = toJson(this.updates.length > 1 ? this.updates : (this.updates[0] ?? {}), "state") as Json;
    this.#scope.emit({ type: "node_end", node: this.node, step: this.step, update });
  }

  /** In a trial, it pauses until a person has decided. Returns what they gave in place of the node's work, if anything. */
  #askInTrial(): State | undefined {
    const [{ trial }, { node, input = null }] = [this.#scope.run.journal, this.task];
    if (!trial) return undefined;
    const request: ApprovalRequest = {
      ...{ callId: this.#name, tool: node, args: input as Json, isTrial: true, isNode: true },
      reason: "This thread is a fork, and the node may have a real effect.",
      preview: `Run the node "${node}"${input === null ? "" : ` on ${JSON.stringify(input)}`}.`,
    };
    const { approved, output } = this.#scope.ask(
      `approval:${trial.id}`,
      request,
      "approval",
    ) as unknown as Approval;
    if (!approved) throw new Halt("denied");
    return output as State | undefined;
  }

  #enter(signal: AbortSignal): Scope {
    const { origin, inheritedMiddleware } = this.parent.environment;
    const added = this.graph.inheritedMiddleware;
    return this.parent.child(this.#name, {
      signal,
      origin: { ...origin, node: this.node },
      inheritedMiddleware: added
        ? [...new Set([...added, ...(inheritedMiddleware ?? [])])]
        : inheritedMiddleware,
    });
  }
}
