import { asVictorError, VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { getOwn } from "../json.js";
import { type Change, change, changesBetween, type State } from "./changes.js";

/**
 * Combines the current value of one key of a graph's state with what a node wrote to it. The first write to a
 * key that has no value is taken as it is.
 */
export type Reducer<T> = (current: T, written: T) => T;

/** How the writes to each key of a graph's state are merged. A key with none takes the last write. */
export type Reducers<S> = { readonly [Key in keyof S]?: Reducer<Exclude<S[Key], undefined>> };

/** The reducer for a list that grows: a node returns only the items to add. */
export function append<T>(current: readonly T[], added: readonly T[]): T[] {
  return current.concat(added);
}

/** What one node, or the input, wrote. A subgraph has an update for each write inside it. */
export interface Writes {
  readonly node: string;
  readonly updates: readonly State[];
}

/** The changes that a step's writes make, in the order given. It runs for every step, so it avoids `flatMap`. */
export function merge(state: State, step: readonly Writes[], reducers: Reducers<State>): Change[] {
  const written = new Map<string, { node: string; values: unknown[] }>();
  for (const { node, updates } of step) {
    for (const update of updates) {
      for (const key of Object.keys(update)) {
        if (update[key] === undefined) continue;
        const writes = getOrCreate(written, key, () => ({ node, values: [] }));
        if (writes.values.push(update[key]) > 1 && !getOwn(reducers, key)) {
          throw new VictorError(
            "write_conflict",
            `"${writes.node}" and "${node}" both wrote "${key}" in one step. Give it a reducer.`,
          );
        }
      }
    }
  }
  const changes: Change[] = [];
  for (const [key, { values }] of written) {
    for (const next of changesTo(key, getOwn(state, key), values, getOwn(reducers, key))) changes.push(next);
  }
  return changes;
}

function changesTo(
  key: string,
  current: unknown,
  values: unknown[],
  reducer: Reducer<unknown> | undefined,
): Change[] {
  if (!reducer) return changesBetween(current, values[0], [key]);
  // Calling `append` would copy the whole list for each write, only for us to find out what it added.
  if (reducer === append) return [change(Array.isArray(current) ? "append" : "set", [key], values.flat())];
  try {
    const inOrder = current === undefined ? values : [current, ...values];
    return changesBetween(
      current,
      inOrder.reduce((a, b) => reducer(a, b)),
      [key],
    );
  } catch (error) {
    throw asVictorError(error, "node_failed", `The reducer of "${key}"`);
  }
}
