// A node returns what changes, but `{ ...state, n }` is how JavaScript copies an object. A reducer would take
// each value that was copied for a write, and double it. So what was only copied is left out here.
import { VictorError } from "../errors.js";
import { getOwn } from "../json.js";
import { addedTo, type State } from "./changes.js";
import { append, type Reducer, type Reducers } from "./reducers.js";

/** A copy of the state has it too. Only so can a copied number be told from a write of the same number. */
const COPY = Symbol("state");

const isObject = (value: unknown) => typeof value === "object" && value !== null;

/** The state as a node is given it. It is marked only if a copy could not be known otherwise. */
export function shownState(state: State, reducers: Reducers<State>): State {
  for (const key in reducers) {
    const value = getOwn(state, key);
    if (value !== undefined && !isObject(value)) return Object.freeze({ ...state, [COPY]: true });
  }
  return state;
}

/** The update less what it copied from `state`. `own` are the graph's reducers, and `all` has its parents' too. */
export function withoutCopies(
  update: State,
  state: State,
  own: Reducers<State>,
  all: Reducers<State>,
): State {
  let kept: Record<string, unknown> | undefined;
  for (const key in all) {
    const [current, written] = [getOwn(state, key), getOwn(update, key)];
    if (written === undefined) continue;
    const reducer = all[key] as Reducer<unknown>;
    let value: unknown = written;
    if (written === current && isObject(current)) value = undefined;
    else if (written === current && COPY in update && reducer(current, current) !== current)
      throw copied(key);
    else if (Object.hasOwn(own, key) && Array.isArray(current) && current.length)
      value = itemsToAdd(key, current, written, reducer, () => COPY in update || hasEveryKey(update, state));
    if (value !== written) kept = { ...(kept ?? update), [key]: value };
  }
  return kept ?? update;
}

/** For a write such as `[...state.list, item]`, to a list that its reducer extends. */
function itemsToAdd(
  key: string,
  current: unknown[],
  written: unknown,
  reducer: Reducer<unknown>,
  isCopy: () => boolean,
) {
  const added = addedTo(current, written);
  if (!added?.length) return written;
  const doubles =
    reducer === append || (reducer(current, written) as unknown[])?.length > (written as unknown[]).length;
  if (!doubles) return written;
  // The very same objects can only have come from the state. Equal texts may be new.
  if (current.some(isObject)) return added;
  if (isCopy()) throw copied(key);
  return written;
}

function hasEveryKey(update: State, state: State): boolean {
  const keys = Object.keys(state);
  return keys.length > 1 && keys.every((key) => key in update);
}

function copied(key: string): VictorError {
  return new VictorError(
    "write_conflict",
    `A node returned the state's own "${key}" again, and its reducer would count that twice. Return only what changes, and for "${key}" only what to add.`,
  );
}
