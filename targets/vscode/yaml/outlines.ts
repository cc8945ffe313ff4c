// The graph that a workflow or a team runs as.
import { type Definition, END, START } from "../../../src/core/graph/definition.js";
import { type Drawing, drawingOf } from "../../../src/core/inspect/drawing.js";
import { STOP } from "../../../src/core/teams/finish.js";
import { type TeamDefinition, team } from "../../../src/core/teams/index.js";
import { FINISH } from "../../../src/core/teams/plan.js";
import { optionsOf } from "../../../src/core/teams/yaml/compile.js";
import type { WorkflowDefinition } from "../../../src/core/workflows/index.js";
import { outlineOf } from "../../../src/core/workflows/render.js";

export interface Outline extends Pick<Drawing, "nodes" | "edges"> {
  title: string;
  notes: string[];
}

const box = (name: string) => ({ name, visits: 0, isDue: false });
const arrow = (from: string, to: string, isConditional = false) => ({ from, to, isConditional, times: 0 });

function shapeOf(definition: Definition): Pick<Drawing, "nodes" | "edges"> {
  const { nodes, edges } = drawingOf("", [], definition);
  return { nodes: nodes.map(({ name }) => box(name)), edges };
}

export function workflowOutline(title: string, workflow: WorkflowDefinition): Outline {
  let { nodes, edges } = shapeOf(outlineOf(workflow).definition);
  // The branches of a parallel node stand between it and what follows it.
  for (const node of workflow.nodes) {
    if (node.type !== "parallel" || !nodes.some(({ name }) => name === node.id)) continue;
    const branches = [...new Set(node.parallel_nodes)];
    const added = branches.filter((id) => !nodes.some(({ name }) => name === id));
    nodes = [...nodes, ...added.map(box)];
    edges = [
      ...edges.flatMap((edge) =>
        edge.from === node.id ? branches.map((from) => ({ ...edge, from })) : edge,
      ),
      ...branches.map((to) => arrow(node.id, to)),
    ];
  }
  return { title, nodes, edges, notes: [] };
}

/** The team, and then each team that is one of its members. */
export function teamOutlines(definition: TeamDefinition, name = definition.name ?? "The team"): Outline[] {
  const { members } = definition;
  const options = optionsOf(definition, {}, () => {});
  const all = shapeOf(team(options).graph.definition).edges.filter(
    ({ from }) => from !== FINISH && from !== STOP,
  );
  const onward = all.filter(({ to }) => to !== FINISH).map(({ from, to }) => arrow(from, to));

  // Any step can end the work early. That is drawn only where the steps lead to no end by themselves.
  const last = all.map(({ from }) => from).filter((step) => !onward.some(({ from }) => from === step));
  const leadThere = new Set(last);
  for (const step of leadThere) for (const { from, to } of onward) if (to === step) leadThere.add(from);
  const reviewer = members.find(({ team_role }) => team_role === "reviewer")?.id;
  const exits = all
    .filter(({ from, to }) => to === FINISH && (last.includes(from) || !leadThere.has(from)))
    .map(({ from }) => arrow(from, reviewer ?? END));
  const steps = [...onward, ...exits, ...(reviewer ? [arrow(reviewer, END)] : [])];

  // A member with no step of its own works inside a step of the formation, or for its superior.
  const own = steps.find(({ from }) => from.startsWith("@"))?.from ?? START;
  const inside = members
    .filter(({ id }) => !steps.some(({ from }) => from === id))
    .map(({ id, reports_to }) => arrow(reports_to ?? own, id, true));
  const edges = [...steps, ...inside];
  const outline = {
    title: `${name}: ${options.formation.replaceAll("_", " ")}`,
    nodes: [...new Set(edges.flatMap(({ from, to }) => [from, to]))].map(box),
    edges,
    notes: members.flatMap(({ id, team_role, role }) =>
      team_role || role ? `${id}: ${[team_role, role].filter(Boolean).join(", ")}` : [],
    ),
  };
  return [outline, ...members.flatMap((member) => (member.team ? teamOutlines(member.team, member.id) : []))];
}
