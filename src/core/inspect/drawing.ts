// The nodes and edges of a graph, with the path that one turn took through them.
import { getOrCreate } from "../get-or-create.js";
import { type Definition, END, START } from "../graph/definition.js";
import type { StepData } from "../graph/steps.js";
import { preview } from "./spans.js";

const CHANGES_SHOWN = 20;

export interface DrawnStep {
  position: number;
  /** Its number in its graph, from 0. */
  step: number;
  ran: readonly string[];
  /** The first of its changes, each as one line. */
  changes: string[];
}

export interface Drawing {
  /** "" for the thread's own graph. */
  path: string;
  /** Whether it has the nodes and edges that were not taken too, which only the graph's code knows. */
  isWhole: boolean;
  nodes: { name: string; visits: number; isDue: boolean }[];
  edges: { from: string; to: string; label?: string; isConditional: boolean; times: number }[];
  steps: DrawnStep[];
}

export type PlacedStep = StepData & Pick<DrawnStep, "position" | "step">;

export function drawingOf(path: string, steps: readonly PlacedStep[], definition?: Definition): Drawing {
  const nodes = new Map<string, Drawing["nodes"][number]>();
  const edges = new Map<string, Drawing["edges"][number]>();
  const node = (name: string) => getOrCreate(nodes, name, () => ({ name, visits: 0, isDue: false }));
  const edge = (from: string, to: string) =>
    getOrCreate(edges, JSON.stringify([node(from).name, node(to).name]), () => ({
      from,
      to,
      isConditional: false,
      times: 0,
    }));

  for (const from of definition ? [START, ...definition.nodes.keys()] : []) {
    node(from);
    const leaving = definition?.edges.get(from);
    if (!leaving) edge(from, END);
    for (const { to = [], router } of leaving ?? [])
      for (const [answer, name] of to) {
        const own = Object.assign(edge(from, name), { isConditional: !!router });
        // Several answers may lead to one node.
        if (answer !== name) own.label = own.label ? `${own.label}, ${answer}` : answer;
      }
  }
  for (const [index, { ran, next }] of steps.entries()) {
    for (const name of ran) {
      node(name).visits += steps[index - 1]?.next.filter((task) => task.node === name).length || 1;
      const targets = new Set(next.flatMap((task) => (task.from === name ? task.node : [])));
      // Of several branches that lead to one node, the step names only one.
      for (const { to = [], router } of definition?.edges.get(name) ?? [])
        for (const [, own] of router ? [] : to) targets.add(own);
      for (const target of targets.size || (next.length && !definition) ? targets : [END])
        edge(name, target).times++;
      if (!targets.size && !definition && next.length === 1) edge(name, next[0]?.node as string).times++;
    }
  }
  const due = steps.at(-1)?.next ?? [];
  for (const task of due) node(task.node).isDue = true;
  if (!due.length) node(END).visits++;
  return {
    path,
    isWhole: !!definition,
    nodes: [...nodes.values()],
    edges: [...edges.values()],
    steps: steps.map(drawnStep),
  };
}

function drawnStep({ position, step, ran, changes }: PlacedStep): DrawnStep {
  const lines = changes
    .slice(0, CHANGES_SHOWN)
    .map(
      ([operation, path, value]) =>
        `${path.join(".")} ${operation === "set" ? "=" : "+="} ${preview(JSON.stringify(value))}`,
    );
  if (changes.length > CHANGES_SHOWN) lines.push(`and ${changes.length - CHANGES_SHOWN} more`);
  return { position, step, ran, changes: lines };
}
