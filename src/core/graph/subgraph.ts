import { canonicalJson, getOwn } from "../json.js";
import type { State } from "./changes.js";
import type { Definition } from "./definition.js";
import { type StepData, stateAfter } from "./steps.js";

/**
 * What a subgraph that began with `base` writes to its parent. Where the parent has a reducer, that gets each
 * write once, just as if the nodes were its own. Of any other key it gets the last value, if that has changed.
 */
export function updatesOf(
  steps: readonly StepData[],
  base: State,
  graph: Definition,
  parent: Definition,
): State[] {
  const updates = steps.flatMap(({ updates = [] }) => updates);
  return Object.entries(stateAfter(steps, base)).flatMap<State>(([key, value]) => {
    const before = getOwn(base, key);
    if (!getOwn(parent.reducers, key)) return value === before ? [] : { [key]: value };
    const writes = updates.map((update) => getOwn(update, key)).filter((written) => written !== undefined);
    if (getOwn(graph.reducers, key)) return writes.map((written) => ({ [key]: written }));
    // With no reducer of its own, a node extends a list by writing the whole of it.
    return writes.map((written, index) => ({
      [key]: extension(index ? writes[index - 1] : before, written),
    }));
  });
}

function extension(before: unknown, after: unknown): unknown {
  if (!Array.isArray(before) || !Array.isArray(after) || after.length <= before.length) return after;
  return canonicalJson(after.slice(0, before.length)) === canonicalJson(before)
    ? after.slice(before.length)
    : after;
}
