import { invalidArgument, type VictorError } from "../errors.js";
import { Lease } from "../journal/lease.js";
import { readRecent } from "../journal/snapshot.js";
import { turnsOf } from "../journal/turns.js";
import { checkOptions } from "../options.js";
import { type Store, sharedRecordsOf, type ThreadInfo, type ThreadQuery } from "../ports/store.js";
import { eraseNoted } from "../records/copies.js";
import { eraseThreads, wipe } from "../records/erasing-store.js";
import { eraseFromIndex } from "../records/index-keeper.js";
import { hubNamespace, ownedThreadsNamespace, ownerNamespace, ownerPrefix } from "../records/owners.js";
import { clearRecords, pagesOf, SHORT_PAGE } from "../records/pages.js";

/** How many threads are deleted together. Each batch reads the memories' index once. */
const BATCH = 100;

/** The options of `eraseOwner()`, with which you can follow a long deletion. */
export interface EraseOptions {
  /** Called after each batch of threads. */
  onProgress?(progress: { done: number; total: number }): void;
}

/** Says which threads `purgeThreads()` deletes. */
export interface PurgeOptions extends EraseOptions {
  /** Threads whose last run began or ended longer ago than this are deleted. */
  olderThanMs: number;
  /** Deletes only the threads of this owner. The default is everyone's. */
  owner?: string;
}

/**
 * Deletes a thread, with the memories, cached replies and KV checkpoints that were made from it. On our
 * stores `store.delete(thread)` does the same. This works on a store of your own too.
 */
export async function deleteThread(store: Store, thread: string): Promise<void> {
  await eraseThreads(store, [thread], eraseFromIndex);
  await wipe(store);
}

/** Deletes every thread and memory of one owner, and returns the threads' ids. Runs that are under way end. */
export async function eraseOwner(
  store: Store,
  owner: string,
  options: EraseOptions = {},
): Promise<{ threads: string[] }> {
  checkOptions("eraseOwner()", options, ["onProgress"]);
  const threads = (await threadsOf(store, owner)).map(({ thread }) => thread);
  await inBatches(threads, options, (batch) => eraseThreads(store, batch, eraseFromIndex));
  const shared = sharedRecordsOf(store);
  await eraseNoted(store, shared, [ownerNamespace(owner)], eraseFromIndex);
  await clearRecords(shared, ownedThreadsNamespace(owner));
  await clearRecords(store.records, hubNamespace(owner), undefined, SHORT_PAGE);
  await wipe(store);
  return { threads };
}

/** Deletes the threads that have been idle for `olderThanMs`, paused ones too, and returns their ids. */
export async function purgeThreads(store: Store, options: PurgeOptions): Promise<{ threads: string[] }> {
  checkOptions("purgeThreads()", options, ["olderThanMs", "owner", "onProgress"]);
  const { olderThanMs, owner } = options ?? {};
  if (typeof olderThanMs !== "number" || !(olderThanMs >= 0))
    throw invalidArgument("purgeThreads() needs olderThanMs, such as 30 * 86_400_000 for 30 days.");
  const cutoff = Date.now() - olderThanMs;
  const isOld = (info: ThreadInfo | undefined) => !!info && info.updatedAt <= cutoff;
  // An owner that is given and undefined is a variable that was not set, and must not purge everyone.
  const found = await ("owner" in options ? threadsOf(store, owner) : listAll(store, {}));
  const old = found.filter(isOld).map(({ thread }) => thread);

  const threads: string[] = [];
  await inBatches(old, options, async (batch) => {
    // The lease shows that no run is under way, and keeps one from starting.
    const leases: Lease[] = [];
    const idle: string[] = [];
    try {
      for (const thread of batch) {
        const lease = new Lease(store, thread);
        leases.push(lease);
        if ((await isFree(lease)) && isOld(await infoOf(store, thread))) idle.push(thread);
      }
      await eraseThreads(store, idle, eraseFromIndex);
      threads.push(...idle);
    } finally {
      for (const lease of leases) await lease.release();
    }
  });
  if (threads.length) await wipe(store);
  return { threads };
}

function isFree(lease: Lease): Promise<boolean> {
  return lease.acquire({}).then(
    () => true,
    (error: VictorError) => (error.code === "busy" ? false : Promise.reject(error)),
  );
}

async function inBatches(
  threads: readonly string[],
  { onProgress }: EraseOptions,
  erase: (batch: string[]) => Promise<void>,
): Promise<void> {
  for (let from = 0; from < threads.length; from += BATCH) {
    await erase(threads.slice(from, from + BATCH));
    onProgress?.({ done: Math.min(from + BATCH, threads.length), total: threads.length });
  }
}

/** The threads that were run with this owner, and those under its prefix that name no other. */
export async function threadsOf(store: Store, owner: string | undefined): Promise<ThreadInfo[]> {
  if (typeof owner !== "string" || !owner)
    throw invalidArgument(`An owner must be text, not ${JSON.stringify(owner)}.`);
  const candidates = await listAll(store, { prefix: ownerPrefix(owner) });
  for await (const page of pagesOf(sharedRecordsOf(store), ownedThreadsNamespace(owner))) {
    for (const [thread] of page) {
      const info = await infoOf(store, thread);
      if (info) candidates.push(info);
    }
  }
  const own: ThreadInfo[] = [];
  for (const info of candidates) {
    if ((turnsOf(await readRecent(store, info.thread)).at(-1)?.owner ?? owner) === owner) own.push(info);
  }
  return own;
}

async function infoOf(store: Store, thread: string): Promise<ThreadInfo | undefined> {
  return (await listAll(store, { prefix: thread })).find((info) => info.thread === thread);
}

/** A thread that runs meanwhile moves to the front, so one may be seen twice. */
async function listAll(store: Store, query: ThreadQuery): Promise<ThreadInfo[]> {
  const [found, limit] = [new Map<string, ThreadInfo>(), 10_000];
  for (let offset = 0; ; offset += limit) {
    const page = await store.list({ ...query, limit, offset });
    for (const info of page) found.set(info.thread, info);
    if (page.length < limit) return [...found.values()];
  }
}
