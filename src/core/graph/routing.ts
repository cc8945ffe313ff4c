import { asVictorError } from "../errors.js";
import { toOptionalJson } from "../json.js";
import type { State } from "./changes.js";
import { type Definition, type Edge, END, type FanOut, type Router, type Task } from "./definition.js";
import { invalidGraph } from "./topology.js";

export type RouterContext = Parameters<Router<State>>[1];

/** The tasks that follow the nodes that `ran`, with those still `waiting`, in the order of declaration. */
export async function route(
  graph: Definition,
  ran: readonly string[],
  waiting: readonly Task[],
  state: State,
  { signal, context, metadata }: RouterContext,
): Promise<Task[]> {
  const tasks = [...waiting];
  for (const from of ran) {
    for (const edge of graph.edges.get(from) ?? []) {
      let chosen: Awaited<ReturnType<Router<State>>>;
      try {
        chosen = edge.router
          ? await edge.router(state, { signal, context, metadata })
          : [...(edge.to?.keys() ?? [])];
      } catch (error) {
        throw asVictorError(error, "node_failed", `The router after "${from}"`);
      }
      for (const answer of Array.isArray(chosen) ? chosen : [chosen]) {
        const task = taskFor(graph, edge, answer);
        const isDue =
          task.input === undefined &&
          tasks.some(({ node, input }) => node === task.node && input === undefined);
        if (task.node !== END && !isDue) tasks.push(task);
      }
    }
  }
  const rankOf = ({ node }: Task) => graph.nodes.get(node)?.rank ?? 0;
  return tasks.sort((a, b) => rankOf(a) - rankOf(b));
}

function taskFor({ nodes }: Definition, { from, to }: Edge, answer: string | boolean | FanOut): Task {
  const { node: name, input } =
    answer && typeof answer === "object" ? answer : { node: `${answer}`, input: undefined };
  const node = name === END || !to ? name : to.get(name);
  if (node === undefined || (node !== END && !nodes.has(node))) {
    throw invalidGraph(
      `The router after "${from}" chose "${name}", not one of: ${[...(to ?? nodes).keys()].join(", ")}.`,
    );
  }
  return { node, from, input: toOptionalJson(input, "input") };
}
