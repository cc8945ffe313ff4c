import { type NodeOptions, START } from "../../graph/definition.js";
import { append } from "../../graph/reducers.js";
import { StateGraph } from "../../graph/state-graph.js";
import type { RunContext } from "../../journal/context.js";
import { Halt } from "../../journal/scope.js";
import type { NodeBody } from "../bindings.js";
import type { WorkflowState } from "../expression/environment.js";

export type BuiltNode = [id: string, body: NodeBody, options: NodeOptions];

/**
 * The children run as a graph of their own, whose state is the list of their updates. So two may write the
 * same key, where the later in the list wins, and the workflow's state is not stored again.
 */
export function parallelBody(children: readonly BuiltNode[]): NodeBody {
  return async (state, parent) => {
    const graph = new StateGraph<{ updates: WorkflowState[] }>({ reducers: { updates: append } });
    for (const [id, body, options] of children) {
      const run = async (_: unknown, ctx: RunContext) => ({ updates: [(await body(state, ctx)) ?? {}] });
      graph.addNode(id, run, options).addEdge(START, id);
    }
    const result = await graph.compile().invoke({ updates: [] }, { parent });
    if (result.reason) throw new Halt(result.reason);
    const writes = result.state.updates.flatMap((update) => Object.entries(update));
    return Object.fromEntries(writes.filter(([key]) => !key.startsWith("_")));
  };
}
