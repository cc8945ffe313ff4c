// The work that spans threads: listing them, erasing an owner and purging by age.

import { titleOf } from "../../core/agent/stored/details.js";
import { type Found, type Search, searchStore } from "../../core/agent/stored/search.js";
import { eraseOwner, purgeThreads } from "../../core/erasure/erase.js";
import { readRecent } from "../../core/journal/snapshot.js";
import { isTrialThread } from "../../core/journal/trial.js";
import { type Interrupt, outcomeOf, turnsOf } from "../../core/journal/turns.js";
import type { Store, ThreadInfo, ThreadQuery } from "../../core/ports/store.js";
import { ownerPrefix, split } from "../../core/records/owners.js";
import { prefixOf } from "../catalog.js";
import { removeOldConversations } from "./conversations.js";
import type { Host } from "./host.js";
import { removeOldTargets } from "./targets.js";

export type Listed = ThreadInfo & { title?: string };
export type Waiting = Listed & { owner?: string; interrupts: Interrupt[] };
export type Page = Pick<ThreadQuery, "limit" | "offset">;

/** All of a server's threads. It checks no permission. */
export interface Collection {
  list(owner: string | undefined, query: Search): Promise<Found<Listed>>;
  /** The threads of every owner that wait for a person. */
  waiting(page: Page): Promise<Waiting[]>;
  /** These return how many threads they deleted. A purge with no `owner` covers all. */
  erase(owner: string): Promise<number>;
  purge(olderThanMs: number, owner: string | undefined): Promise<number>;
}

/** The threads of one store. */
export function storeCollection({ catalog: { store }, live }: Host): Collection {
  /** When each thread that waits only for a time or a signal began to, so that its journal is read once. */
  let asleep = new Map<string, number>();

  async function list(owner: string | undefined, { before, ...query }: Search): Promise<Found<Listed>> {
    const prefix = prefixOf({ owner });
    const { threads, next } = await searchStore(store, {
      ...query,
      prefix: prefix + (query.prefix ?? ""),
      before: before?.replace(":", () => `:${prefix}`),
    });
    return {
      threads: threads.map((listed) => ({ ...listed, thread: listed.thread.slice(prefix.length) })),
      next: next?.replace(`:${prefix}`, ":"),
    };
  }

  async function forget({ threads }: { threads: string[] }): Promise<number> {
    for (const thread of threads) live.erase(thread);
    await removeOldTargets(store, threads);
    if (threads.length) await removeOldConversations(store);
    return threads.length;
  }

  return {
    list,
    async waiting({ limit = Infinity, offset = 0 }) {
      // Those who approve real work are not asked about somebody's experiments.
      const paused = (await store.list({ status: "paused" })).filter(({ thread }) => !isTrialThread(thread));
      asleep = new Map(
        paused.flatMap(({ thread, updatedAt }) =>
          asleep.get(thread) === updatedAt ? [[thread, updatedAt]] : [],
        ),
      );
      const waiting: Waiting[] = [];
      // One at a time, since each thread's latest turn is read whole.
      for (const info of paused) {
        if (waiting.length >= offset + limit) break;
        const { thread, updatedAt } = info;
        const interrupts = asleep.has(thread) ? [] : await pendingIn(store, thread);
        if (interrupts.length)
          waiting.push({ ...info, title: await titleOf(store, thread), ...split(thread), interrupts });
        else asleep.set(thread, updatedAt);
      }
      return waiting.slice(offset);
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
