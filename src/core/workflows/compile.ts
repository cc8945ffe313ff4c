import type { Agent } from "../agent/agent.js";
import { invalidArgument, messageOf, VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import {
  type CompiledGraph,
  GRAPH_RUN_OPTIONS,
  type GraphResult,
  type GraphRunOptions,
} from "../graph/compiled-graph.js";
import { START } from "../graph/definition.js";
import { StateGraph } from "../graph/state-graph.js";
import { checkOptions, pick } from "../options.js";
import { TEAM_BINDINGS } from "../teams/yaml/compile.js";
import { argumentsBody } from "./arguments.js";
import type { Build, NodeBody, WorkflowBindings } from "./bindings.js";
import type { WorkflowState } from "./expression/environment.js";
import type { WorkflowDefinition, WorkflowNode } from "./format.js";
import { executionOf, withinLimits } from "./guards.js";
import { mainNodes, nodesById } from "./links.js";
import { agentBody } from "./nodes/agent.js";
import { computeBody, constraintsOf } from "./nodes/compute.js";
import { humanBody } from "./nodes/human.js";
import { conditionRouter, transformBody } from "./nodes/logic.js";
import { type BuiltNode, parallelBody, runApart } from "./nodes/parallel.js";
import { teamBody } from "./nodes/team.js";

const ARGUMENTS = "__arguments__";
/** For the nodes that run none of the user's handlers themselves. */
const ONLY_READS = { effects: ["read"] } as const;
const SETTINGS = ["metadata", "services", "batch_config", "temporal_context"] as const;
export const WORKFLOW_BINDINGS = [...TEAM_BINDINGS, "handlers", "functions", "sandbox"] as const;

/** What `agent.runWorkflow` delegates to. */
export interface Runnable {
  runOn(
    agent: Agent<never, never>,
    input: WorkflowState,
    options?: GraphRunOptions & WorkflowBindings,
  ): Promise<GraphResult<WorkflowState>>;
}

/** Adds `runOn` as a hidden property, so that a definition still prints and compares as plain data. */
export function runnable<T extends object>(
  target: T,
  workflow: WorkflowDefinition,
  bound?: WorkflowBindings,
) {
  const runOn: Runnable["runOn"] = async (agent, input, options = {}) => {
    checkOptions("A workflow's run", options, [...WORKFLOW_BINDINGS, ...GRAPH_RUN_OPTIONS]);
    const graph = compileWorkflow(workflow, {
      ...bound,
      agent,
      store: agent.store,
      ...pick(options, WORKFLOW_BINDINGS),
    });
    return graph.invoke(input, pick(options, GRAPH_RUN_OPTIONS));
  };
  return Object.defineProperty(target, "runOn", { value: runOn }) as T & Runnable;
}

/**
 * Turns a workflow from `parseWorkflows()` into a graph that can run. If the bindings lack anything that it
 * names, one error lists it all.
 *
 * @example
 * ```ts
 * import { compileWorkflow, parseWorkflows } from "victor-edge/workflows";
 *
 * const { greet } = parseWorkflows("greet: { nodes: [{ id: hello, type: compute }] }");
 * const graph = compileWorkflow(greet, { handlers: { hello: ({ state }) => `Hello, ${state.name}` } });
 * const { state } = await graph.invoke({ name: "Ada" }); // state.hello is "Hello, Ada"
 * ```
 */
export function compileWorkflow(
  workflow: WorkflowDefinition,
  bindings: WorkflowBindings = {},
): CompiledGraph<WorkflowState> & Runnable {
  if (!workflow?.start_node) throw invalidArgument("compileWorkflow takes one workflow from parseWorkflows.");
  checkOptions("compileWorkflow()", bindings, WORKFLOW_BINDINGS);
  const lacking = new Map<string, Set<string>>();
  const buildFor = ({ id }: WorkflowNode): Build => ({
    ...bindings,
    settings: pick(workflow, SETTINGS),
    missing: (what) => getOrCreate(lacking, what, () => new Set<string>()).add(id),
  });
  const nodeOf = nodesById(workflow);
  const { nodeTimeout, retries, retryDelayMs } = executionOf(workflow);
  for (const [variable, id] of workflow.unset ?? [])
    getOrCreate(lacking, `the variable ${variable}, which is not set`, () => new Set<string>()).add(id);

  function built(node: WorkflowNode): BuiltNode {
    const seconds = timeoutOf(node, nodeTimeout);
    const options = {
      ...(seconds && { timeoutMs: Math.ceil(seconds * 1000), retries, retryDelayMs }),
      ...(node.type !== "compute" && node.type !== "handler" && ONLY_READS),
    };
    if (node.type !== "parallel") return [node.id, bodyOf(node, workflow, buildFor(node)), options];
    return [node.id, parallelBody(node, [...new Set(node.parallel_nodes)].map(nodeOf).map(built)), options];
  }

  const graph = new StateGraph<WorkflowState>();
  const first = workflow.metadata?.arguments?.length ? ARGUMENTS : START;
  if (first !== START) graph.addNode(first, argumentsBody(workflow), ONLY_READS).addEdge(START, first);
  graph.addEdge(first, workflow.start_node);
  for (const node of mainNodes(workflow)) {
    const [id, body, options] = withFailureHandling(workflow, node, built(node));
    graph.addNode(id, withinLimits(workflow, id, body), options);
    if (node.type === "condition")
      graph.addConditionalEdges(id, conditionRouter(node, buildFor(node)), node.branches);
    for (const next of node.next) graph.addEdge(id, next);
  }

  if (lacking.size) {
    const lines = Array.from(lacking, ([what, ids]) => `\n- ${what}, for ${[...ids].join(", ")}`);
    throw new VictorError("missing_binding", `Workflow "${workflow.name}" needs:${lines.join("")}`);
  }
  // max_iterations bounds every loop, so the graph needs no bound of its own.
  const limits = { maxSteps: Number.MAX_SAFE_INTEGER };
  return runnable(
    graph.compile({ ...limits, store: bindings.store ?? bindings.agent?.store }),
    workflow,
    bindings,
  );
}

/** With `on_failure`, the failure of a node that does outside work is reported, and may be passed over. */
function withFailureHandling(workflow: WorkflowDefinition, node: WorkflowNode, built: BuiltNode): BuiltNode {
  const actions = workflow.error_handling?.on_failure ?? [];
  if (!actions.length || !timeoutOf(node, 1)) return built;
  const body: NodeBody = async (state, ctx) => {
    const ended = await runApart(built, state, ctx);
    if (!ended || "update" in ended) return ended?.update;
    const error = messageOf(ended.error);
    if (actions.includes("log_error")) ctx.emit({ failed: node.id, error });
    if (!actions.includes("continue_to_next") || actions.includes("abort")) throw ended.error;
    return { [`${node.output_key ?? node.output ?? node.id}`]: { success: false, error } };
  };
  return [node.id, body, ONLY_READS];
}

function bodyOf(node: WorkflowNode, workflow: WorkflowDefinition, build: Build): NodeBody {
  switch (node.type) {
    case "agent":
      return agentBody(node, build);
    case "compute":
    case "handler":
      return computeBody(node, build);
    case "transform":
      return transformBody(node, build);
    case "hitl":
      return humanBody(node, workflow);
    case "team":
      return teamBody(node, build);
    default:
      return () => undefined;
  }
}

/** In seconds. Only the nodes that do outside work have one. */
function timeoutOf(node: WorkflowNode, fallback: number | undefined): number | undefined {
  if (node.type === "agent" || node.type === "team")
    return node.timeout ?? node.timeout_seconds ?? fallback ?? 300;
  if (node.type !== "compute" && node.type !== "handler") return undefined;
  const stated = [node.timeout, node.timeout_seconds, constraintsOf(node).timeout].filter(
    (value) => value !== undefined,
  );
  return stated.length ? Math.min(...stated) : (fallback ?? 60);
}
