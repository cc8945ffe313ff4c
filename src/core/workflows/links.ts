import { END } from "../graph/definition.js";
import type { Path, Problem } from "../yaml/source.js";
import { isName } from "./expression/script.js";
import type { WorkflowDefinition, WorkflowNode } from "./format.js";

/** Every node that this one names, with the place where it does. */
function referencesOf(node: WorkflowNode): [string, Path][] {
  const listed = (key: string, ids: object) =>
    Object.entries(ids).map(([at, id]): [string, Path] => [id, [key, at]]);
  if (node.type === "condition") return listed("branches", node.branches);
  const children = node.type === "parallel" ? listed("parallel_nodes", node.parallel_nodes) : [];
  return [...listed("next", node.next), ...children];
}

function successorsOf(node: WorkflowNode): string[] {
  return node.type === "condition" ? Object.values(node.branches) : node.next;
}

export function nodesById({ nodes }: WorkflowDefinition): (id: string) => WorkflowNode {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return (id) => byId.get(id) as WorkflowNode;
}

/** The nodes that edges lead to from the start. A node that only runs inside a parallel one is not among them. */
export function mainNodes(workflow: WorkflowDefinition): Set<WorkflowNode> {
  const nodeOf = nodesById(workflow);
  const reached = new Set([nodeOf(workflow.start_node)]);
  for (const node of reached) for (const id of successorsOf(node)) if (id !== END) reached.add(nodeOf(id));
  return reached;
}

/** Adds the links that the order of the list implies, and returns what is wrong with the rest. */
export function link(workflow: WorkflowDefinition): Problem[] {
  const problems = badReferences(workflow);
  if (problems.length) return problems;

  const { nodes } = workflow;
  const children = new Set(nodes.flatMap((node) => (node.type === "parallel" ? node.parallel_nodes : [])));
  let reached = mainNodes(workflow);
  const inOrder = nodes.filter((node) => !children.has(node.id) || reached.has(node));
  // A node falls into its neighbour only if nothing else leads there, so a last step in mid-list stays one.
  const fallsThrough = (node: WorkflowNode, index: number) =>
    reached.has(node) && !successorsOf(node).length && !reached.has(inOrder[index + 1] ?? node);
  for (let index = inOrder.findIndex(fallsThrough); index >= 0; index = inOrder.findIndex(fallsThrough)) {
    inOrder[index]?.next.push(inOrder[index + 1]?.id as string);
    reached = mainNodes(workflow);
  }

  const nodeOf = nodesById(workflow);
  for (const node of reached) {
    if (node.type === "parallel") for (const id of node.parallel_nodes) reached.add(nodeOf(id));
    if (node.type === "hitl") node.output ??= keyThatChoosesAfter(node, nodeOf(node.next[0] ?? ""));
  }
  return nodes.flatMap((node, index) =>
    reached.has(node) ? [] : { path: ["nodes", index, "id"], message: `Nothing leads to "${node.id}".` },
  );
}

/** A condition that has a branch for each choice of the question before it is asking for that answer. */
function keyThatChoosesAfter({ choices }: { choices?: string[] }, next: WorkflowNode | undefined) {
  if (next?.type !== "condition" || !isName(next.condition)) return undefined;
  return choices?.every((choice) => Object.hasOwn(next.branches, choice)) ? next.condition : undefined;
}

function badReferences(workflow: WorkflowDefinition): Problem[] {
  const nodeOf = nodesById(workflow);
  const problems: Problem[] = [];
  const report = (path: Path, message: string) => problems.push({ path, message });
  if (!nodeOf(workflow.start_node)) report(["start_node"], `There is no node "${workflow.start_node}".`);

  const seen = new Set(["", "__start__", END]);
  workflow.nodes.forEach((node, index) => {
    const at = (...path: Path) => ["nodes", index, ...path];
    if (seen.has(node.id)) report(at("id"), `The id "${node.id}" is taken or empty.`);
    seen.add(node.id);
    if (node.type === "condition" && (node.next.length || !successorsOf(node).length)) {
      report(
        at("branches"),
        'A condition goes on by its "branches" alone. For all else, add a "default" branch.',
      );
    }
    for (const [id, path] of referencesOf(node)) {
      const isChild = path[0] === "parallel_nodes";
      const type = nodeOf(id)?.type;
      if (!type && (isChild || id !== END)) report(at(...path), `There is no node "${id}".`);
      else if (isChild && (type === "condition" || type === "parallel")) {
        report(at(...path), `"${id}" is a ${type} node, which cannot run inside a parallel one.`);
      }
    }
  });
  return problems;
}
