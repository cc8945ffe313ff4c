import { START } from "../graph/definition.js";
import { toMermaid } from "../graph/mermaid.js";
import { StateGraph } from "../graph/state-graph.js";
import type { WorkflowDefinition } from "./format.js";
import { mainNodes } from "./links.js";

const nothing = () => undefined;

/** Draws a workflow as the text of a Mermaid flowchart. It needs no handlers, tools or model. */
export function renderWorkflow(workflow: WorkflowDefinition): string {
  return toMermaid(outlineOf(workflow));
}

/** A graph with the workflow's shape, whose nodes do nothing. */
export function outlineOf(workflow: WorkflowDefinition) {
  const outline = new StateGraph().addEdge(START, workflow.start_node);
  for (const node of mainNodes(workflow)) {
    if (node.type === "parallel") {
      const children = new StateGraph();
      for (const id of new Set(node.parallel_nodes)) children.addNode(id, nothing).addEdge(START, id);
      outline.addNode(node.id, children.compile());
    } else outline.addNode(node.id, nothing);
    if (node.type === "condition") outline.addConditionalEdges(node.id, () => [], node.branches);
    for (const next of node.next) outline.addEdge(node.id, next);
  }
  return outline.compile();
}
