import { VictorError } from "../errors.js";
import { stopwatch } from "../time.js";
import type { NodeBody } from "./bindings.js";
import type { WorkflowDefinition } from "./format.js";

const WORKED_MS = "workflow.workedMs";

/** A workflow's settings, whichever of their spellings and places it used. */
export function executionOf(workflow: WorkflowDefinition) {
  const given = { ...workflow, ...workflow.execution };
  const retry = workflow.error_handling?.retry_policy;
  return {
    timeout: given.timeout ?? given.max_timeout_seconds ?? given.max_execution_timeout_seconds,
    nodeTimeout: given.default_node_timeout ?? given.default_node_timeout_seconds,
    maxIterations: given.max_iterations ?? 25,
    retries: given.max_retries ?? retry?.max_retries,
    retryDelayMs: retry?.initial_delay === undefined ? undefined : Math.ceil(retry.initial_delay * 1000),
  };
}

/** Holds a node to the workflow's limits. They are counted in the thread, so a resume does not reset them. */
export function withinLimits(workflow: WorkflowDefinition, id: string, body: NodeBody): NodeBody {
  const { timeout, maxIterations } = executionOf(workflow);
  const exceeded = (limit: string) =>
    new VictorError("workflow_limit", `Workflow "${workflow.name}" is past its ${limit}, at node "${id}".`);
  return async (state, ctx) => {
    const counts = ctx.state("workflow");
    const key = `:${workflow.name}`;
    if ((await counts.update(`workflow.visits${key}:${id}`, increment)) > maxIterations) {
      throw exceeded(`max_iterations of ${maxIterations}`);
    }
    if (!timeout) return body(state, ctx);
    if (Number(await counts.get(WORKED_MS + key)) > timeout * 1000) throw exceeded(`timeout of ${timeout} s`);
    const elapsed = stopwatch();
    const update = await body(state, ctx);
    await counts.update(WORKED_MS + key, (ms) => Number(ms ?? 0) + elapsed());
    return update;
  };
}

const increment = (count: unknown) => Number(count ?? 0) + 1;
