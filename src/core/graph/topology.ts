import { VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { type Definition, END, START, type Task } from "./definition.js";

export function invalidGraph(message: string): VictorError {
  return new VictorError("invalid_graph", message);
}

/** Everything that can be reached from `start`, itself included. */
function reach(start: string, next: (node: string) => Iterable<string>): Set<string> {
  const seen = new Set([start]);
  for (const node of seen) for (const other of next(node)) seen.add(other);
  return seen;
}

function listedAfter({ edges }: Definition, node: string): string[] {
  return edges.get(node)?.flatMap(({ to }) => [...(to?.values() ?? [])]) ?? [];
}

/** Whether the node leads to a router that did not list its destinations. */
function mayGoAnywhere(graph: Definition, node: string): boolean {
  return [...reach(node, (from) => listedAfter(graph, from))].some((from) =>
    graph.edges.get(from)?.some(({ to }) => !to),
  );
}

/** Refuses unknown names and nodes that can never run, and lists them all. */
export function checkGraph(graph: Definition): void {
  const { nodes, edges, interruptBefore = [], interruptAfter = [] } = graph;
  const sources = [...edges.keys()];
  const named = [
    ...sources.filter((node) => node !== START),
    ...sources.flatMap((node) => listedAfter(graph, node)).filter((node) => node !== END),
    ...interruptBefore,
    ...interruptAfter,
  ];
  const unknown = new Set(named.filter((node) => !nodes.has(node)));
  if (unknown.size)
    throw invalidGraph(`These nodes are named but were never added: ${[...unknown].join(", ")}.`);
  if (!edges.has(START)) throw invalidGraph("The graph needs an edge from START.");

  const reachable = reach(START, (node) => listedAfter(graph, node));
  const stranded = [...nodes.keys()].filter((node) => !reachable.has(node));
  if (stranded.length && !mayGoAnywhere(graph, START)) {
    throw invalidGraph(`No edge from START leads to: ${stranded.join(", ")}.`);
  }
}

/**
 * The nodes from which a branch can still reach `join` in this round. The search goes back no further
 * than a node that every path to the join passes, since passing that again begins the next round.
 */
function feedersOf(graph: Definition, join: string): ReadonlySet<string> {
  return getOrCreate(graph.feeders, join, () => {
    const before = (node: string) =>
      [...graph.edges.keys()].filter((from) => listedAfter(graph, from).includes(node));
    const reachesJoin = (avoided?: string) =>
      reach(START, (node) => (node === avoided ? [] : listedAfter(graph, node))).has(join);
    const beginsRound = (node: string) => node !== join && reachesJoin() && !reachesJoin(node);
    return new Set(
      before(join).length > 1 ? reach(join, (node) => (beginsRound(node) ? [] : before(node))) : [],
    );
  });
}

/** The tasks that run in this step. The others are joins that a live branch can still reach. */
export function readyTasks(graph: Definition, tasks: readonly Task[]): readonly Task[] {
  if (tasks.length < 2) return tasks;
  const live = [...new Map(tasks.map((task) => [task.node, task])).values()];
  const unbound = live.filter(({ node }) => mayGoAnywhere(graph, node));

  const isFed = ({ node }: Task) =>
    live.some((other) => other.node !== node && feedersOf(graph, node).has(other.node));
  // Tasks that one node set off together are parallel, whatever an unlisted router may do later.
  const mayBeFed = ({ node, from }: Task) =>
    unbound.some((other) => other.node !== node && other.from !== from);
  const cameByEdge = ({ node, from }: Task) =>
    !!graph.edges.get(from)?.some(({ to, router }) => !router && to?.has(node));

  // If all would wait for each other, the weaker reasons give way. A fan-out never waits.
  const without = (list: readonly Task[], waits: (task: Task) => boolean) =>
    list.filter((task) => task.input !== undefined || !waits(task));
  const unfed = without(tasks, isFed);
  const choices = [without(unfed, mayBeFed), without(unfed, cameByEdge), unfed];
  return choices.find((choice) => choice.length) ?? tasks;
}
