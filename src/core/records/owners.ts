import { type Records, type Store, sharedRecordsOf } from "../ports/store.js";
import { type Keeper, noteCopy, recordKeeper, writeNote } from "./copies.js";

/** The start of the ids under which a server stores an owner's threads. */
export const ownerPrefix = (owner: string) => `${encodeURIComponent(owner)}/`;

/** A stored id as its owner and that owner's name for it. */
export function split(stored: string): { owner?: string; thread: string } {
  const prefix = stored.slice(0, stored.indexOf("/") + 1);
  // Unlike decodeURIComponent, this takes any text.
  const owner = new URLSearchParams(`owner=${prefix.slice(0, -1)}`).get("owner");
  return owner && ownerPrefix(owner) === prefix
    ? { owner, thread: stored.slice(prefix.length) }
    : { thread: stored };
}

/** The namespace that has, as its keys, an owner's threads whose ids lack that prefix. */
export const ownedThreadsNamespace = (owner: string) => `victor.owned:${owner}`;

/** The namespace with the notes of an owner's copies that came from no thread. */
export const ownerNamespace = (owner: string) => `victor.owner:${owner}`;

/** The namespace in which a hub keeps what an owner's devices have sent it. */
export const hubNamespace = (owner = "") => `victor.hub:${owner}`;

/** Makes sure that erasing the owner will find this thread. */
export async function noteOwner(store: Store, thread: string, owner: string): Promise<void> {
  if (thread.startsWith(ownerPrefix(owner))) return;
  const [shared, namespace] = [sharedRecordsOf(store), ownedThreadsNamespace(owner)];
  await noteCopy(store, thread, recordKeeper(shared, namespace), thread);
  await shared.write(namespace, [[thread, true]]);
}

/** As `noteCopy`, for what is erased with its owner. */
export function noteOwnersCopy(shared: Records, owner: string, keeper: Keeper, id: string): Promise<void> {
  return writeNote(shared, ownerNamespace(owner), keeper.name, id);
}
