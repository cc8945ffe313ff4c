import { invalidArgument } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { type Json, toOptionalJson } from "../json.js";
import { sharedRecordsOf } from "../ports/store.js";
import { noteNamespace } from "../records/namespaces.js";
import type { ReplayCounts } from "./context.js";
import type { Run, Scope } from "./scope.js";
import { SharedRecord } from "./shared-records.js";
import { storeFailure } from "./store-failures.js";

/**
 * Says who shares the values of `ctx.state(scope)`. `workflow` is one input's run, with its subagents and
 * resumes. `conversation` is the whole thread. `team` is all runs that were given the same `team`. `global`
 * is everything on the store.
 */
export type StateScope = "workflow" | "conversation" | "team" | "global";

/**
 * JSON values by key, which `ctx.state(scope)` returns. When a call or node starts again after a pause or a
 * crash, the changes that it had already made are not made twice.
 */
export interface SharedState {
  /** Returns the value of a key, or `undefined` if it has none. */
  get<T = Json>(key: string): Promise<T | undefined>;
  /** Stores a value. Setting `undefined` removes the key. */
  set(key: string, value: unknown): Promise<void>;
  /**
   * Changes a value atomically, and returns the new one. `change` may run more than once, so keep it free of
   * side effects.
   */
  update<T = Json>(key: string, change: (current: T | undefined) => T): Promise<T>;
}

/** The data of `state`. */
interface Change {
  number: number;
  /** Absent where the value lives in the store's records. */
  slot?: string;
  value?: unknown;
  /** What an `update` of a record returned. Other threads' data may be in it, so it is not kept in this one. */
  held?: { value?: unknown };
  heldAs?: string;
}

interface Known {
  /** The values that the thread keeps, by slot. */
  values: Map<string, unknown>;
  /** The changes of the current turn, by scope and number. */
  changes: Map<string, Change>;
}

const knownByRun = /* @__PURE__ */ new WeakMap<Run, Known>();

function knownTo(run: Run): Known {
  return getOrCreate(knownByRun, run, () => {
    const known: Known = { values: new Map(), changes: new Map() };
    for (const { type, scope, data } of [...run.journal.kept, ...run.journal.under("")]) {
      if (type === "run.start" && !scope) known.changes.clear();
      if (type === "state") learn(known, scope, data as unknown as Change);
    }
    return known;
  });
}

function learn({ values, changes }: Known, path: string, change: Change): void {
  if (change.slot) values.set(change.slot, change.value);
  changes.set(`${path}#${change.number}`, change);
}

export function sharedState(scope: Scope, name: StateScope, counts: ReplayCounts): SharedState {
  const { team, id } = scope.run.turn;
  // A run with no team is a team of its own.
  const holder = { workflow: id, conversation: "", team: team ?? id, global: "" }[name];
  if (holder === undefined) throw invalidArgument("A state scope is workflow, conversation, team or global.");
  const inRecords = name === "global" || (name === "team" && team !== undefined);
  const open = !inRecords ? stateInThread : scope.run.journal.trial ? stateInTrial : stateInRecords;
  return open(scope, `state:${name}:${holder}`, counts);
}

/** A trial reads what other threads share, and keeps its own changes to itself. */
function stateInTrial(scope: Scope, namespace: string, counts: ReplayCounts): SharedState {
  type Own<T> = { value?: T };
  const shared = stateInRecords(scope, namespace, counts);
  const own = stateInThread(scope, `state:conversation:trial:${namespace}`, counts);
  const get = async <T>(key: string) =>
    ((await own.get<Own<T>>(key)) ?? { value: await shared.get<T>(key) }).value;
  async function update<T>(key: string, change: (current: T | undefined) => T): Promise<T> {
    const value = await shared.get<T>(key);
    const changed = await own.update<Own<T> | undefined>(key, (current = { value }) => ({
      value: change(current.value),
    }));
    // It has nothing if the change was made before the fork.
    return (changed ?? { value }).value as T;
  }
  return { get, update, set: async (key, value) => void (await update(key, () => value)) };
}

function stateInThread(scope: Scope, namespace: string, counts: ReplayCounts): SharedState {
  const known = knownTo(scope.run);
  const update = async <T>(key: string, change: (current: T | undefined) => T): Promise<T> => {
    const [number, slot] = [++counts.changes, `${namespace}:${key}`];
    const earlier = known.changes.get(`${scope.path}#${number}`);
    if (earlier) return earlier.value as T;

    scope.signal.throwIfAborted();
    const value = toOptionalJson(change(known.values.get(slot) as T | undefined), key);
    scope.write("state", { number, slot, value });
    learn(known, scope.path, { number, slot, value });
    return value;
  };
  return {
    get: async <T>(key: string) => known.values.get(`${namespace}:${key}`) as T,
    set: async (key, value) => void (await update(key, () => value)),
    update,
  };
}

function stateInRecords(scope: Scope, namespace: string, counts: ReplayCounts): SharedState {
  const { journal, turn } = scope.run;
  const known = knownTo(scope.run);
  const recordAt = (key: string) => new SharedRecord(sharedRecordsOf(journal.store), namespace, key);
  const failRun = (error: unknown): never => {
    throw journal.fail(storeFailure(error));
  };

  /** Keeps an error in the caller's `change` apart from a failure of the store, which ends the run. */
  const changeOnce = (key: string, id: string, change: (current: never) => unknown) => {
    let isChanging = false;
    const changed = recordAt(key).changeOnce(id, (current) => {
      isChanging = true;
      const value = toOptionalJson(change(current as never), key) as Json | undefined;
      isChanging = false;
      return value;
    });
    return changed.catch((error) => (isChanging ? Promise.reject(error) : failRun(error)));
  };

  const apply = async (key: string, change: (current: never) => unknown, keepsResult: boolean) => {
    const number = ++counts.changes;
    const place = `${scope.path}#${number}`;
    const id = JSON.stringify([journal.thread, turn.id, place]);
    let made = known.changes.get(place);
    if (!made) {
      // The turn's id is part of the receipt, so it must be stored first.
      await scope.commit();
      scope.checkOpen();
      if (!journal.store.shared) await noteNamespace(journal.store.records, namespace).catch(failRun);
      const value = await changeOnce(key, id, change);
      made = { number, held: keepsResult ? { value } : undefined };
      scope.write("state", made);
      learn(known, scope.path, made);
    }
    await journal.commit();
    await recordAt(key).dropReceipt(id).catch(failRun);
    // An export leaves the result out, so an imported thread goes on with the value of its new store.
    return made.heldAs ? recordAt(key).read().catch(failRun) : (made.held ?? made).value;
  };

  return {
    get: async <T>(key: string) => (await recordAt(key).read().catch(failRun)) as T,
    set: async (key, value) => void (await apply(key, () => value, false)),
    update: async <T>(key: string, change: (current: T | undefined) => T) =>
      (await apply(key, change, true)) as T,
  };
}
