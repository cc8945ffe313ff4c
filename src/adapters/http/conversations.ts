// Chat Completions names no thread. One is found again by the digest of the conversation that it ends with.

import { type Store, sharedRecordsOf } from "../../core/ports/store.js";
import { noteCopy, recordKeeper } from "../../core/records/copies.js";
import { clearRecords } from "../../core/records/pages.js";

/** Format 1 kept them all here, with nothing to say whose thread each was made from. */
const FORMAT_1 = "victor.server.conversations";
/** In place of a thread that has gone on, or of several that said the same. Whoever comes next gets a new one. */
const SPENT = "";

const namespaceOf = (prefix: string) => `${FORMAT_1}:${prefix}`;

/** `prefix` is that of the owner's threads. The digest is erased with the thread. */
export async function keepConversation(store: Store, prefix: string, digest: string, id: string) {
  const [records, namespace] = [sharedRecordsOf(store), namespaceOf(prefix)];
  await noteCopy(store, prefix + id, recordKeeper(records, namespace), digest);
  await records.update(namespace, digest, (stored) => (stored === undefined ? id : SPENT));
}

/** Gives the thread once, so that a second branch of the same conversation gets one of its own. */
export async function takeConversation(store: Store, prefix: string, digest: string) {
  let id: string | undefined;
  const take = (stored: unknown) => {
    id = stored as string | undefined;
    return id === undefined ? undefined : SPENT;
  };
  await sharedRecordsOf(store).update(namespaceOf(prefix), digest, take);
  if (id === undefined) await store.records.update(FORMAT_1, digest, take);
  return id || undefined;
}

/** Any of them may be of a thread that is being deleted. A conversation without its digest goes on in a new thread. */
export function removeOldConversations(store: Store): Promise<void> {
  return clearRecords(store.records, FORMAT_1);
}
