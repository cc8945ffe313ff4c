import { asVictorError, VictorError } from "../errors.js";
import { getOwn } from "../json.js";
import { type Change, change, changesBetween, type State } from "./changes.js";

/** Combines a key's value with a write to it. The first write to a key that has no value is taken as it is. */
export type Reducer<T> = (current: T, written: T) => T;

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

/** The changes that a step's writes make, in the order given. */
export function merge(state: State, step: readonly Writes[], reducers: Reducers<State>): Change[] {
  const written = new Map<string, { node: string; values: unknown[] }>();
  for (const { node, updates } of step) {
    for (const [key, value] of updates.flatMap(Object.entries)) {
      if (value === undefined) continue;
      const earlier = written.get(key);
      if (earlier && !getOwn(reducers, key)) {
        throw new VictorError(
          "write_conflict",
          `"${earlier.node}" and "${node}" both wrote "${key}" in one step. Give it a reducer.`,
        );
      }
      if (earlier) earlier.values.push(value);
      else written.set(key, { node, values: [value] });
    }
  }

  return [...written].flatMap(([key, { values }]) => {
    const current = getOwn(state, key);
    const reducer = getOwn(reducers, key);
    // Calling `append` would copy the whole list for each write, only for us to find out what it added.
    if (reducer === append) return [change(Array.isArray(current) ? "append" : "set", [key], values.flat())];
    if (reducer && current !== undefined) values.unshift(current);
    try {
      return changesBetween(
        current,
        reducer ? values.reduce((a, b) => reducer(a as never, b as never)) : values[0],
        [key],
      );
    } catch (error) {
      throw asVictorError(error, "node_failed", `The reducer of "${key}"`);
    }
  });
}
