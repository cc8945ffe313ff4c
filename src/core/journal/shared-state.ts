import { cached } from "../cached.js";
import { invalidArgument } from "../errors.js";
import { type Json, toOptionalJson } from "../json.js";
import type { Tally } from "./context.js";
import { storeFailure } from "./lease.js";
import type { Run, Scope } from "./scope.js";

/**
 * Who shares a value: `workflow`, one input's run with its children and resumes; `conversation`, the
 * thread; `team`, the runs that were given the same `team`; `global`, everything on the store.
 */
export type StateScope = "workflow" | "conversation" | "team" | "global";

/** A change is not made again when its call or node starts again. Setting `undefined` removes a key. */
export interface SharedState {
  get<T = Json>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown): Promise<void>;
  /** Atomic. `change` may run more than once, so keep it free of effects. */
  update<T = Json>(key: string, change: (current: T | undefined) => T): Promise<T>;
}

/** The data of `state`. `slot` is absent where the value lives in the store's records. */
interface Change {
  number: number;
  slot?: string;
  value?: unknown;
}

const knownByRun = /* @__PURE__ */ new WeakMap<Run, Map<string | undefined, unknown>>();

/** Each value by its slot, and the outcome of each change by its scope and number. */
function knownTo(run: Run): Map<string | undefined, unknown> {
  return cached(knownByRun, run, () => {
    const known = new Map<string | undefined, unknown>();
    for (const { type, scope, data } of run.journal.under("")) {
      if (type !== "state") continue;
      const { number, slot, value } = data as unknown as Change;
      known.set(slot, value).set(`${scope}#${number}`, value);
    }
    return known;
  });
}

export function sharedState(scope: Scope, name: StateScope, tally: Tally): SharedState {
  const { journal, turn } = scope.run;
  const { team } = turn;
  // A run with no team is a team of its own.
  const owner = { workflow: turn.id, conversation: "", team: team ?? turn.id, global: "" }[name];
  if (owner === undefined) throw invalidArgument("A state scope is workflow, conversation, team or global.");
  const namespace = `state:${name}:${owner}`;
  const inRecords = name === "global" || (name === "team" && team !== undefined);
  const known = knownTo(scope.run);
  const slotOf = (key: string) => `${namespace}:${key}`;
  const failRun = (error: unknown): never => {
    throw journal.fail(storeFailure(error));
  };

  const update = async <T>(key: string, change: (current: T | undefined) => T): Promise<T> => {
    const number = ++tally.changes;
    const changeId = `${scope.path}#${number}`;
    if (known.has(changeId)) return known.get(changeId) as T;

    scope.signal.throwIfAborted();
    const next = (current: unknown) => toOptionalJson(change(current as T | undefined), key);
    const slot = inRecords ? undefined : slotOf(key);
    const value = slot ? next(known.get(slot)) : await updateRecord(key, next);
    scope.write("state", { number, slot, value });
    known.set(slot, value).set(changeId, value);
    if (!slot) await journal.commit(); // only a crash before this commit repeats a change to a record
    return value;
  };

  /** Keeps an error in the caller's `change` apart from a failure of the store, which ends the run. */
  const updateRecord = async <T>(key: string, next: (current: unknown) => T): Promise<T> => {
    let changing = false;
    const change = (current: unknown) => {
      changing = true;
      const value = next(current) as Json;
      changing = false;
      return value;
    };
    const stored = journal.store.records.update(namespace, key, change);
    return (await stored.catch((error) => (changing ? Promise.reject(error) : failRun(error)))) as T;
  };

  return {
    get: async <T>(key: string) =>
      (inRecords
        ? await journal.store.records.get(namespace, key).catch(failRun)
        : known.get(slotOf(key))) as T,
    set: async (key, value) => void (await update(key, () => value)),
    update,
  };
}
