import { digestOf } from "../digest.js";
import { invalidArgument } from "../errors.js";
import { type Json, toJson } from "../json.js";
import type { Store } from "../ports/store.js";

export interface Resumable {
  /** Keeps each result as it comes, so that a later run with the same `name` goes on from there. */
  store?: Store;
  /** The name under which the results are kept in `store`. */
  name?: string;
}

export type Memo = <T>(
  about: unknown,
  work: () => Promise<T>,
  isWorthKeeping?: (result: T) => boolean,
) => Promise<T>;

const namespaceOf = (name?: string) => `victor.evaluation:${name}`;

export async function hasResults(store: Store, name: string): Promise<boolean> {
  return (await store.records.list(namespaceOf(name), { limit: 1 })).length > 0;
}

/** Returns a function that does each piece of work once under this name. */
export function memoOf({ store, name }: Resumable): Memo {
  if (store && !name) throw invalidArgument("To keep results in a store, give the run a name.");
  const namespace = namespaceOf(name);
  return async <T>(about: unknown, work: () => Promise<T>, isWorthKeeping = (_: T) => true) => {
    if (!store) return work();
    const key = await digestOf(about);
    const kept = await store.records.get(namespace, key);
    if (kept !== undefined) return kept as T;
    const result = await work();
    if (isWorthKeeping(result))
      await store.records.write(namespace, [[key, toJson(result, "result") as Json]]);
    return result;
  };
}
