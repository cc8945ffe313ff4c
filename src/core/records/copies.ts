// A thread's text is copied to other places: a cached reply, a memory, a KV checkpoint. Whoever makes a copy
// notes it first, and deleting the thread erases all that was noted.
import { getOrCreate } from "../get-or-create.js";
import { type Records, type Store, sharedRecordsOf } from "../ports/store.js";
import { pagesOf, removeRecords } from "./pages.js";

/** Begins the key of each note. Its value is the keeper's name and the id. */
export const NOTE = "copy:";
const RECORDS = "records:";
/** Begins the name of a keeper whose copies are records of the thread's own store, in the namespace that follows. */
export const OWN_RECORDS = "own records:";

/** A place outside the journal that holds text from threads. */
export interface Keeper {
  /** The same in every process. */
  readonly name: string;
  /** Tells keepers of one name apart in this process. A later keeper of a place replaces the earlier. */
  readonly place?: object;
  /** Ids that it does not have are passed over. */
  erase(ids: readonly string[]): Promise<void>;
}

/** Erases what it can of a keeper's copies with only the store at hand, and returns the ids that it found. */
export type StoredEraser = (shared: Records, keeper: string, ids: readonly string[]) => Promise<string[]>;

/** The namespace of the records that belong to one thread, and are deleted with it. */
export const threadNamespace = (thread: string) => `victor.thread:${thread}`;

/** The key of the record that says that a thread belongs to another device. It lasts as long as the entries. */
export const ELSEWHERE = "elsewhere";

/** The key of the record that lists the versions into which a sync has split a thread. They share what was copied before that. */
export const VERSIONS = "versions";

/** The ids that a keeper has yet to erase, because it was out of reach when their thread was deleted. */
const dueNamespace = (keeper: string) => `victor.due:${keeper}`;

/** The keepers that this process has used with a store, by name and place. */
const keepersByStore = /* @__PURE__ */ new WeakMap<Records, Map<string, Map<unknown, Keeper>>>();

/** The keeper of copies that are records, in the namespace given, among those that threads share. */
export function recordKeeper(shared: Records, namespace: string): Keeper {
  return { name: RECORDS + namespace, erase: (keys) => removeRecords(shared, namespace, keys) };
}

/** Lets this process erase the keeper's copies at once, whenever a thread of the store is deleted. */
export function addKeeper(store: Store, keeper: Keeper): void {
  const byName = getOrCreate(keepersByStore, store.records, () => new Map());
  getOrCreate(byName, keeper.name, () => new Map()).set(keeper.place, keeper);
}

/** Notes that `keeper` has a copy called `id`. Call it before the copy is made, so that no crash comes between. */
export function noteCopy(store: Store, thread: string, keeper: Keeper, id: string): Promise<void> {
  if (!keeper.name.startsWith(RECORDS)) addKeeper(store, keeper);
  return writeNote(store.records, threadNamespace(thread), keeper.name, id);
}

/** The key and the value of a note. */
export const noteOf = (keeper: string, id: string): [string, string[]] => [
  NOTE + JSON.stringify([keeper, id]),
  [keeper, id],
];

export function writeNote(records: Records, namespace: string, keeper: string, id: string): Promise<void> {
  return records.write(namespace, [noteOf(keeper, id)]);
}

export function dropNote(records: Records, namespace: string, keeper: string, id: string): Promise<void> {
  return records.write(namespace, [[noteOf(keeper, id)[0], undefined]]);
}

/** Has a keeper erase what other processes could not. Call it before the keeper's copies are used. */
export async function eraseDue(store: Store, keeper: Keeper): Promise<void> {
  addKeeper(store, keeper);
  const [shared, namespace] = [sharedRecordsOf(store), dueNamespace(keeper.name)];
  for await (const page of pagesOf(shared, namespace)) {
    const ids = page.map(([id]) => id);
    await keeper.erase(ids);
    await removeRecords(shared, namespace, ids);
  }
}

/** Whether a keeper still has copies of deleted threads. */
export async function hasDue(store: Store, keeper: string): Promise<boolean> {
  return (await sharedRecordsOf(store).list(dueNamespace(keeper), { limit: 1 })).length > 0;
}

/** Drops the notes of the copies that a version of these threads has too, if that version stays. */
export async function spareShared(records: Records, threads: readonly string[]): Promise<void> {
  for (const thread of threads) {
    const versions = ((await records.get(threadNamespace(thread), VERSIONS)) ?? []) as string[];
    for (const other of versions.filter((own) => !threads.includes(own)))
      for await (const page of pagesOf(records, threadNamespace(other), NOTE))
        await removeRecords(
          records,
          threadNamespace(thread),
          page.map(([key]) => key),
        );
  }
}

/** Erases the copies that are noted in these namespaces of `records`, and then all their records but `spared`. */
export async function eraseNoted(
  store: Store,
  records: Records,
  namespaces: readonly string[],
  eraseStored?: StoredEraser,
  spared?: string,
): Promise<void> {
  const idsByKeeper = new Map<string, string[]>();
  for (const namespace of namespaces) {
    for await (const page of pagesOf(records, namespace, NOTE))
      for (const [, [keeper, id]] of page as [string, [string, string]][])
        getOrCreate(idsByKeeper, keeper, () => []).push(id);
  }
  for (const [keeper, ids] of idsByKeeper) await eraseCopies(store, keeper, ids, eraseStored);
  for (const namespace of namespaces)
    for await (const page of pagesOf(records, namespace))
      await removeRecords(
        records,
        namespace,
        page.flatMap(([key]) => (key === spared ? [] : key)),
      );
}

async function eraseCopies(store: Store, name: string, ids: string[], eraseStored?: StoredEraser) {
  const shared = sharedRecordsOf(store);
  if (name.startsWith(RECORDS)) return removeRecords(shared, name.slice(RECORDS.length), ids);
  if (name.startsWith(OWN_RECORDS)) return removeRecords(store.records, name.slice(OWN_RECORDS.length), ids);

  const keepers = [...(keepersByStore.get(store.records)?.get(name)?.values() ?? [])];
  // A model server that is down must not keep a thread from being deleted.
  const tries = await Promise.allSettled(keepers.map((keeper) => keeper.erase(ids)));
  if (tries.length && tries.every(({ status }) => status === "fulfilled")) return;
  const found = new Set(await eraseStored?.(shared, name, ids));
  const left = ids.filter((id) => !found.has(id));
  await shared.write(
    dueNamespace(name),
    left.map((id) => [id, true]),
  );
}
