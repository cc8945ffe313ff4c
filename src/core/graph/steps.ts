import { VictorError } from "../errors.js";
import { dataOf, type History } from "../journal/entry.js";
import { childPath } from "../journal/scope.js";
import { applyChanges, type Change, type State } from "./changes.js";
import type { Definition, Task } from "./definition.js";

/** The data of `graph.step`. Step 0 of a thread is its first input. */
export interface StepData {
  readonly ran: readonly string[];
  readonly changes: readonly Change[];
  readonly next: readonly Task[];
  /** In a subgraph, the updates as they were written, for its parent's reducers. */
  readonly updates?: readonly State[];
}

/** The scope, inside its node's, that a subgraph runs in. */
export const SUBGRAPH = "graph";

export function stepsOf(history: History): StepData[] {
  return dataOf(history, "graph.step");
}

/** Runs no user code, so no deploy can change what a thread's past was. */
export function stateAfter(steps: readonly StepData[], base: State = {}): State {
  const changes: Change[] = [];
  for (const step of steps) for (const change of step.changes) changes.push(change);
  return applyChanges(base, changes);
}

/** The state that a thread or a subgraph has reached, and how many steps that took. A snapshot holds this. */
export interface Progress {
  state: State;
  steps: number;
}

export function progressOf(history: History, base?: State): Progress {
  const earlier = history.folded as Progress | undefined;
  const steps = stepsOf(history);
  return { state: stateAfter(steps, earlier?.state ?? base), steps: (earlier?.steps ?? 0) + steps.length };
}

/** The scope of the task at `index` of the tasks that were due at `step`. */
export function scopeName({ node, input }: Task, step: number, index: number): string {
  return input === undefined ? `${node}:${step}` : `${node}:${step}.${index}`;
}

/** Throws if a node that is due, in a subgraph too, is no longer in the graph. */
export function checkContinuable(graph: Definition, history: History): void {
  const steps = stepsOf(history);
  const count = ((history.folded as Progress | undefined)?.steps ?? 0) + steps.length;
  steps.at(-1)?.next.forEach((task, index) => {
    const body = graph.nodes.get(task.node)?.body;
    if (!body) {
      throw new VictorError(
        "definition_changed",
        `The thread is due at "${task.node}". Put that node back to resume.`,
      );
    }
    const path = childPath(childPath(history.path, scopeName(task, count, index)), SUBGRAPH);
    if (typeof body === "object") checkContinuable(body, { path, entries: history.entries });
  });
}
