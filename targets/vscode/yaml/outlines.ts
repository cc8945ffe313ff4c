// The graph that a workflow or a team runs as.
import { type Definition, END } from "../../../src/core/graph/definition.js";
import { type Drawing, drawingOf } from "../../../src/core/inspect/drawing.js";
import { type TeamDefinition, team } from "../../../src/core/teams/index.js";
import { FINISH } from "../../../src/core/teams/plan.js";
import { optionsOf } from "../../../src/core/teams/yaml/compile.js";
import type { WorkflowDefinition } from "../../../src/core/workflows/index.js";
import { outlineOf } from "../../../src/core/workflows/render.js";

export interface Outline extends Pick<Drawing, "nodes" | "edges"> {
  title: string;
  notes: string[];
}

function shapeOf(definition: Definition): Pick<Drawing, "nodes" | "edges"> {
  const { nodes, edges } = drawingOf("", [], definition);
  return { nodes: nodes.map((node) => ({ ...node, visits: 0 })), edges };
}

export function workflowOutline(title: string, workflow: WorkflowDefinition): Outline {
  let { nodes, edges } = shapeOf(outlineOf(workflow).definition);
  // The branches of a parallel node stand between it and what follows it.
  for (const node of workflow.nodes) {
    if (node.type !== "parallel" || !nodes.some(({ name }) => name === node.id)) continue;
    const branches = [...new Set(node.parallel_nodes)];
    const added = branches.filter((id) => !nodes.some(({ name }) => name === id));
    nodes = [...nodes, ...added.map((name) => ({ name, visits: 0, isDue: false }))];
    edges = [
      ...edges.flatMap((edge) =>
        edge.from === node.id ? branches.map((from) => ({ ...edge, from })) : edge,
      ),
      ...branches.map((to) => ({ from: node.id, to, isConditional: false, times: 0 })),
    ];
  }
  return { title, nodes, edges, notes: [] };
}

/** The team, and then each team that is one of its members. */
export function teamOutlines(definition: TeamDefinition, name = definition.name ?? "The team"): Outline[] {
  const options = optionsOf(definition, {}, () => {});
  const shape = shapeOf(team(options).graph.definition);
  // Any step can end the work early. That is drawn only where the steps lead to no end by themselves.
  const onward = shape.edges.filter(({ from, to }) => from !== FINISH && to !== FINISH);
  const ending = new Set(
    shape.nodes.map((node) => node.name).filter((own) => !onward.some(({ from }) => from === own)),
  );
  const last = new Set(ending);
  for (const own of ending) for (const { from, to } of onward) if (to === own) ending.add(from);
  const exits = shape.edges.filter(({ from, to }) => to === FINISH && (last.has(from) || !ending.has(from)));

  const outline = {
    title: `${name}: ${options.formation.replaceAll("_", " ")}`,
    nodes: shape.nodes.filter((node) => node.name !== FINISH),
    edges: [...onward, ...exits.map((edge) => ({ ...edge, to: END }))].map((edge) => ({
      ...edge,
      isConditional: false,
    })),
    notes: definition.members.map(({ id, team_role, role, reports_to }) => {
      const facts = [team_role, role, reports_to && `reports to ${reports_to}`].filter(Boolean).join(", ");
      return facts ? `${id}: ${facts}` : id;
    }),
  };
  return [
    outline,
    ...definition.members.flatMap((member) => (member.team ? teamOutlines(member.team, member.id) : [])),
  ];
}
