import { getOwn, isPlainObject, setOwn, toJson } from "../json.js";

export type State = Readonly<Record<string, unknown>>;

/** What a step did to one place in the state. `append` extends a list or a text. */
export type Change = readonly [operation: "set" | "append", path: readonly string[], value: unknown];

/** Shorter text is cheaper to set than to compare. */
const SHORTEST_TEXT_APPENDED_TO = 100;

/** What `after` adds to the end of `before`, if that is all that it does. */
export function addedTo(before: unknown, after: unknown, isSame = Object.is): unknown[] | undefined {
  if (!Array.isArray(before) || !Array.isArray(after)) return undefined;
  return before.every((item, index) => isSame(item, after[index])) ? after.slice(before.length) : undefined;
}

/** Whether `other` is a stored value, or a deep copy of it. */
function isCopyOf(stored: unknown, other: unknown): boolean {
  if (stored === other) return true;
  if (Array.isArray(stored)) return addedTo(stored, other, isCopyOf)?.length === 0;
  return (
    isPlainObject(stored) && isPlainObject(other) && isCopyOf(Object.entries(stored), Object.entries(other))
  );
}

export function change(operation: Change[0], path: readonly string[], value: unknown): Change {
  return [operation, path, toJson(value, `state.${path.join(".")}`)];
}

/** The changes that turn `before` into `after`. They hold what is new, and not what was copied over. */
export function changesBetween(before: unknown, after: unknown, path: readonly string[]): Change[] {
  if (before === after) return [];
  const added = addedTo(before, after, isCopyOf);
  if (added) return added.length ? [change("append", path, added)] : [];

  if (typeof before === "string" && typeof after === "string") {
    const extended = before.length >= SHORTEST_TEXT_APPENDED_TO && after.startsWith(before);
    if (extended) return [change("append", path, after.slice(before.length))];
  }
  if (isPlainObject(before) && isPlainObject(after)) {
    const keys = Object.keys(after).filter((key) => after[key] !== undefined);
    if (addedTo(Object.keys(before), keys)) {
      return keys.flatMap((key) => changesBetween(getOwn(before, key), after[key], [...path, key]));
    }
  }
  return [change("set", path, after)];
}

/**
 * A frozen state that shares whatever the changes left alone. Each container is copied once, however many
 * changes touch it, so a whole history loads in linear time.
 */
export function applyChanges(state: State, changes: Iterable<Change>): State {
  const copies: object[] = [];
  const writable = <T extends object>(value: T): T => {
    if (!Object.isFrozen(value)) return value;
    const copy = (Array.isArray(value) ? [...value] : { ...value }) as T;
    copies.push(copy);
    return copy;
  };
  const apply = (target: unknown, next: Change, depth: number): unknown => {
    const [operation, path, value] = next;
    const key = path[depth];
    if (key !== undefined) {
      const object = writable(target as State);
      setOwn(object, key, apply(getOwn(object, key), next, depth + 1));
      return object;
    }
    if (operation === "set") return value;
    if (typeof target === "string") return target + value;
    const list = writable(target as unknown[]);
    for (const item of value as unknown[]) list.push(item);
    return list;
  };

  let result = Object.freeze(state);
  for (const next of changes) result = apply(result, next, 0) as State;
  for (const copy of copies) Object.freeze(copy);
  return result;
}
