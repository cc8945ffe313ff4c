import type { MaybePromise } from "../async.js";
import { START } from "../graph/definition.js";
import { StateGraph } from "../graph/state-graph.js";
import type { RunContext } from "../journal/context.js";
import type { MemberRunner } from "./member-runner.js";
import { addTurns, type TeamState } from "./state.js";

/** Where every formation leads. No member's id begins with "@". */
export const FINISH = "@finish";

export type Formation = (runner: MemberRunner, plan: Plan) => void;
type Step = (state: TeamState, ctx: RunContext) => MaybePromise<Partial<TeamState> | void>;

/** The graph of a formation. After any of its steps, a state that has an `ending` goes straight to the finish. */
export class Plan {
  readonly graph = new StateGraph<TeamState>({ reducers: { turns: addTurns } });

  start(...nodes: string[]): this {
    for (const node of nodes) this.graph.addEdge(START, node);
    return this;
  }

  /** `after` runs next: all of them at once, or those that the step has put in `next`. */
  step(
    name: string,
    body: Step,
    after: { all: readonly string[] } | { oneOf: readonly string[] } = { all: [] },
  ): this {
    const nodes = "all" in after ? after.all : after.oneOf;
    const router = ({ ending, next }: TeamState) => (ending ? FINISH : "all" in after ? nodes : next);
    this.graph.addNode(name, body).addConditionalEdges(name, router, [...nodes, FINISH]);
    return this;
  }
}
