import { prefixOf } from "../../../src/adapters/catalog.js";
import type { Listed } from "../../../src/adapters/http/collection.js";
import { keyedQueue } from "../../../src/core/async.js";
import { type Store, sharedRecordsOf, type ThreadQuery } from "../../../src/core/ports/store.js";
import { Directory } from "./directory.js";

const OWN = "victor.server.directory";
/** Shared, by owner: a time that none of the owner's threads is older than. A purge visits those that are due. */
export const OWNERS = "victor.server.owners";
/** Set while the shared records know of this owner. */
const PUBLISHED = ["victor.server", "published"] as const;

/** A thread as its object reports it. One that is asleep waits only for a time or a signal. */
export type Reported = Listed & { isAsleep?: true };

const waitsForPerson = (listed: Reported | undefined) => listed?.status === "paused" && !listed.isAsleep;

/** The threads of all owners that wait for a person, by their stored ids. It holds no titles. */
export const pausedThreads = (store: Store) => new Directory(sharedRecordsOf(store), "victor.server.paused");

/** One owner's list of threads, in that owner's object, and what staff need of it in the shared records. */
export class OwnerList {
  readonly #own: Directory;
  readonly #inOrder = keyedQueue();

  constructor(
    private readonly store: Store,
    private readonly owner: string | undefined,
  ) {
    this.#own = new Directory(store.records, OWN);
  }

  list(query: ThreadQuery): Promise<Reported[]> {
    return this.#own.list(query);
  }

  /** With no `listed`, the thread is gone. */
  set(thread: string, listed: Reported | undefined): Promise<void> {
    return this.#inOrder("", async () => {
      // In this order, a crash never leaves a shared entry that this list does not know of.
      if (!waitsForPerson(listed) && waitsForPerson(await this.#own.get(thread)))
        await this.#share(thread, undefined);
      await this.#own.set(thread, listed);
      if (waitsForPerson(listed)) await this.#share(thread, listed);
      await this.#publish(false);
    });
  }

  /** Tells the shared records of this owner, unless they know. With `again`, it brings them up to date. */
  publish(again = false): Promise<void> {
    return this.#inOrder("", () => this.#publish(again));
  }

  async #publish(again: boolean): Promise<void> {
    const { records } = this.store;
    const isPublished = await records.get(...PUBLISHED);
    if (isPublished && !again) return;
    const all = await this.#own.list({ limit: Infinity });
    if (!all.length && !again) return;
    if (!isPublished) for (const one of all) if (waitsForPerson(one)) await this.#share(one.thread, one);
    await records.write(PUBLISHED[0], [[PUBLISHED[1], undefined]]);
    await sharedRecordsOf(this.store).write(OWNERS, [
      [prefixOf({ owner: this.owner }), all.at(-1)?.updatedAt],
    ]);
    if (all.length) await records.write(PUBLISHED[0], [[PUBLISHED[1], true]]);
  }

  #share(id: string, listed: Listed | undefined): Promise<void> {
    // The slash tells a thread with no owner from one whose id merely begins like an owner's.
    const thread = (prefixOf({ owner: this.owner }) || "/") + id;
    return pausedThreads(this.store).set(thread, listed && { ...listed, thread, title: undefined });
  }
}
