import { getOwn } from "../json.js";
import { addedTo, type State } from "./changes.js";
import type { Definition } from "./definition.js";
import { type StepData, stateAfter } from "./steps.js";

/**
 * What a subgraph that began with `base` writes to its parent: only the keys that it changed. Where both
 * have a reducer, the parent's gets each write, just as if the nodes were its own.
 */
export function updatesOf(
  steps: readonly StepData[],
  base: State,
  graph: Definition,
  parent: Definition,
): State[] {
  const writes = steps.flatMap(({ updates = [] }) => updates);
  return Object.entries(stateAfter(steps, base)).flatMap<State>(([key, value]) => {
    const before = getOwn(base, key);
    if (!getOwn(parent.reducers, key)) return value === before ? [] : { [key]: value };
    if (getOwn(graph.reducers, key)) return writes.map((update) => ({ [key]: getOwn(update, key) }));
    return value === before ? [] : { [key]: addedTo(before, value) ?? value };
  });
}
