import type { Collection, Listed, Waiting } from "../../../src/adapters/http/collection.js";
import { findThreads } from "../../../src/core/agent/stored/search.js";
import { type Store, sharedRecordsOf } from "../../../src/core/ports/store.js";
import { split } from "../../../src/core/records/owners.js";
import { pagesOf } from "../../../src/core/records/pages.js";
import type { ObjectNamespace } from "../shared/namespace.js";
import { ask, INTERNAL } from "./addresses.js";
import { OWNERS, type OwnerList, pausedThreads } from "./owner-list.js";

/** Which of an owner's threads to delete. With no `olderThanMs` it is all of them, and the owner is erased. */
export interface Removal {
  olderThanMs?: number;
}

export type Summary = Pick<Waiting, "interrupts"> & { listed?: Listed };

/** The threads of all the objects, as seen from the object of the owner that a request is about. */
export function objectCollection(objects: ObjectNamespace, store: Store, own: OwnerList): Collection {
  const removeAll = async (owner: string | undefined, removal: Removal) =>
    (await ask<{ deleted: number }>(objects, { owner }, INTERNAL.removeAll, removal)).deleted;

  return {
    list: (owner, query) =>
      findThreads(
        query,
        (page) => own.list(page),
        async ({ isAsleep: _, ...listed }) => {
          const [{ thread }, { search }] = [listed, query];
          const { fits } = search
            ? await ask<{ fits: boolean }>(objects, { owner, id: thread }, INTERNAL.mentions, {
                thread,
                search,
              })
            : { fits: true };
          return fits ? listed : undefined;
        },
      ),

    async waiting(page) {
      const summaries = (await pausedThreads(store).list(page)).map(async (entry) => {
        const { owner, thread } = entry.thread.startsWith("/")
          ? { owner: undefined, thread: entry.thread.slice(1) }
          : split(entry.thread);
        const { listed, interrupts } = await ask<Summary>(
          objects,
          { owner, id: thread },
          INTERNAL.interrupts,
          { thread },
        );
        return listed && interrupts.length ? [{ ...listed, owner, interrupts }] : [];
      });
      return (await Promise.all(summaries)).flat();
    },

    erase: (owner) => removeAll(owner, {}),

    async purge(olderThanMs, owner) {
      if (owner !== undefined) return removeAll(owner, { olderThanMs });
      let deleted = 0;
      for await (const page of pagesOf(sharedRecordsOf(store), OWNERS))
        for (const [prefix, oldest] of page)
          if (Number(oldest) <= Date.now() - olderThanMs)
            deleted += await removeAll(split(prefix).owner, { olderThanMs });
      return deleted;
    },
  };
}
