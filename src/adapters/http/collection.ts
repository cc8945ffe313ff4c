// The work that spans threads: listing them, erasing an owner and purging by age.

import { eraseOwner, purgeThreads } from "../../core/erasure/erase.js";
import { readRecent } from "../../core/journal/snapshot.js";
import { type Interrupt, outcomeOf, turnsOf } from "../../core/journal/turns.js";
import type { Store, ThreadInfo, ThreadQuery } from "../../core/ports/store.js";
import { ownerPrefix } from "../../core/records/owners.js";
import { TITLE_ENTRIES, titleOf } from "../../core/view/replay.js";
import { prefixOf } from "../catalog.js";
import { removeOldConversations } from "./conversations.js";
import { removeOldTargets } from "./targets.js";
import type { Host } from "./threads.js";

export type Listed = ThreadInfo & { title?: string };
export type Waiting = Listed & { owner?: string; interrupts: Interrupt[] };
export type Page = Pick<ThreadQuery, "limit" | "offset">;

/** All of a server's threads. It checks no permission. */
export interface Collection {
  list(owner: string | undefined, query: ThreadQuery): Promise<Listed[]>;
  /** The paused threads of every owner. */
  waiting(page: Page): Promise<Waiting[]>;
  /** These return how many threads they deleted. A purge with no `owner` covers all. */
  erase(owner: string): Promise<number>;
  purge(olderThanMs: number, owner: string | undefined): Promise<number>;
}

/** The threads of one store. */
export function storeCollection({ catalog: { store }, live }: Host): Collection {
  async function list(owner: string | undefined, query: ThreadQuery): Promise<Listed[]> {
    const prefix = prefixOf({ owner });
    const found = await store.list({ ...query, prefix: prefix + (query.prefix ?? "") });
    return Promise.all(
      found.map(async ({ thread, ...info }) => ({
        thread: thread.slice(prefix.length),
        ...info,
        title: titleOf(await store.read(thread, TITLE_ENTRIES)),
      })),
    );
  }

  async function forget({ threads }: { threads: string[] }): Promise<number> {
    for (const thread of threads) live.erase(thread);
    await removeOldTargets(store, threads);
    if (threads.length) await removeOldConversations(store);
    return threads.length;
  }

  return {
    list,
    async waiting(page) {
      const waiting: Waiting[] = [];
      // One at a time, since each thread is read whole.
      for (const listed of await list(undefined, { ...page, status: "paused" }))
        waiting.push({
          ...listed,
          ...split(listed.thread),
          interrupts: await pendingIn(store, listed.thread),
        });
      return waiting;
    },
    async erase(owner) {
      await live.abortAll(ownerPrefix(owner));
      return forget(await eraseOwner(store, owner));
    },
    purge: async (olderThanMs, owner) =>
      forget(await purgeThreads(store, { olderThanMs, ...(owner !== undefined && { owner }) })),
  };
}

export async function pendingIn(store: Store, thread: string): Promise<Interrupt[]> {
  const history = await readRecent(store, thread);
  const turn = turnsOf(history).at(-1);
  return turn ? outcomeOf(thread, history, turn).interrupts : [];
}

/** A stored id as its owner and that owner's name for it. */
export function split(stored: string): { owner?: string; thread: string } {
  const prefix = stored.slice(0, stored.indexOf("/") + 1);
  // Unlike decodeURIComponent, this takes any text.
  const owner = new URLSearchParams(`owner=${prefix.slice(0, -1)}`).get("owner");
  return owner && ownerPrefix(owner) === prefix
    ? { owner, thread: stored.slice(prefix.length) }
    : { thread: stored };
}
