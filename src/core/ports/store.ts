import type { Json } from "../json.js";

/**
 * One stored fact of a thread, such as an input, a reply or a tool's result. A thread's journal is the list
 * of its entries. `docs/reference/journal.md` describes each type.
 */
export interface Entry {
  /** The version of the format in which it was written. */
  readonly v: number;
  readonly type: string;
  /** Who wrote it: "" for the thread's own run, and a path such as "/review:3/run" for a child. */
  readonly scope: string;
  /** When it was written, in milliseconds since 1970. */
  readonly at: number;
  readonly data: Json;
  /** A version that does not know this type may skip the entry. */
  readonly ignorable?: boolean;
}

/** Where a thread stands after its latest run. A thread whose run crashed is still `running`. */
export type ThreadStatus = "running" | "paused" | "done" | "stopped" | "failed";

/** What `store.list()` tells of one thread. */
export interface ThreadInfo {
  /** The id of the thread. */
  thread: string;
  status: ThreadStatus;
  /** When the thread was first written to, in milliseconds since 1970. */
  createdAt: number;
  /** When the status last changed. */
  updatedAt: number;
}

/** Says which threads `store.list()` returns. With no fields, it returns all. */
export interface ThreadQuery {
  /** Only threads whose id begins with this. */
  prefix?: string;
  /** Only threads that have this status. */
  status?: ThreadStatus;
  /** The most threads to return. */
  limit?: number;
  /** How many threads to skip, for paging. */
  offset?: number;
  /** @internal Spares the caller the threads whose lease is live. A store may list them all the same. */
  isUnheld?: boolean;
}

/**
 * The entries that a run adds to a thread in one `store.append()`. You need it only to write a store of your
 * own.
 */
export interface Commit {
  /** The id of the writer's lease, as it was given to `store.lease()`. */
  epoch: string;
  /** How many entries the thread has before these. */
  position: number;
  entries: readonly Entry[];
  /** The thread's new status, if that changes. */
  status?: ThreadStatus;
  /** Gives up the lease in the same transaction. */
  release?: boolean;
  /** For entries that are copied from elsewhere: the times to list in place of the present. A store may ignore it. */
  times?: Pick<ThreadInfo, "createdAt" | "updatedAt">;
}

/**
 * Where threads are saved. Get one from `openStore()` or `memoryStore()`, and pass it to an agent or a graph.
 * A thread is a list of entries that only grows, and a lease gives it one writer at a time. A store also
 * keeps records, which are values that belong to no one thread.
 */
export interface Store {
  /**
   * Makes `epoch` the thread's only writer for `ttlMs`. An epoch is an id that is new each time a run takes
   * the thread. Returns false if another epoch's lease is still live, unless `takeover` is set.
   */
  lease(thread: string, lease: { epoch: string; ttlMs: number; takeover?: boolean }): Promise<boolean>;
  /** Extends a lease, or releases it if `ttlMs` is 0. Returns false if `epoch` no longer holds it. */
  renew(thread: string, epoch: string, ttlMs: number): Promise<boolean>;
  /**
   * Stores all of a commit or none. Returns false if its epoch no longer holds the lease. Repeating a
   * commit that was stored returns true and adds nothing.
   */
  append(thread: string, commit: Commit): Promise<boolean>;
  /** The entries at positions `from` up to but not including `to`. An unknown thread has none. */
  read(thread: string, range?: { from?: number; to?: number }): Promise<Entry[]>;
  /** Threads that have entries, the latest `updatedAt` first. */
  list(query?: ThreadQuery): Promise<ThreadInfo[]>;
  /**
   * Removes a thread, with the scopes of its children. A run that is writing to it loses its lease. Our stores
   * also remove what was copied from the thread, which `deleteThread` does for any store.
   */
  delete(thread: string): Promise<void>;
  /** Values by key that belong to no one thread, such as search indexes and budgets. */
  readonly records: Records;
  /**
   * For a store that holds only some of an application's threads, as a Durable Object's does: the records
   * that all of them share. Keyed budgets, `team` and `global` state, memories and cached replies go there.
   */
  readonly shared?: Records;
  /** @internal For a store whose processes can reach each other. */
  readonly channel?: Channel;
  /** Closes the database. Call it once no run uses the store. */
  close(): Promise<void>;
}

/** Messages between the processes of one store. Those of one sender come in order, but any may be lost. */
export interface Channel {
  /** Whether messages get through at present. */
  readonly isOpen: boolean;
  send(topic: string, message: Json): void;
  /** Returns a function that ends the listening. */
  listen(topic: string, listener: (message: Json) => void): () => void;
}

/**
 * Returns the records that all threads of an application share. They are `store.records`, except where each
 * thread has a store of its own, as in a Durable Object.
 */
export function sharedRecordsOf(store: Store): Records {
  return store.shared ?? store.records;
}

/** How far a store goes to remove the traces of deleted text: from its `log`, or from `all` of its file. */
export type WipeDepth = "log" | "all";

/**
 * The part of a store that keeps JSON values by namespace and key, outside any thread. `undefined` stands for
 * no value.
 */
export interface Records {
  get(namespace: string, key: string): Promise<Json | undefined>;
  /**
   * Returns the keys and values of a namespace, in the order of their keys. Pass the last key of a page as `after` to
   * get the next page.
   */
  list(
    namespace: string,
    query?: { prefix?: string; after?: string; limit?: number },
  ): Promise<[key: string, value: Json][]>;
  /** Sets or removes several keys, all or none. */
  write(namespace: string, changes: Iterable<readonly [key: string, value: Json | undefined]>): Promise<void>;
  /** Replaces a value atomically and returns the new one. `change` runs again if another writer came first. */
  update<T extends Json | undefined>(
    namespace: string,
    key: string,
    change: (current: Json | undefined) => T,
  ): Promise<T>;
  /**
   * Called after a deletion, to overwrite what removed values have left in the store's files. `log` asks for
   * what is quick, such as emptying a write-ahead log. `all` may take as long as writing the whole store.
   */
  wipe?(depth: WipeDepth): Promise<void>;
  /** Every namespace that has a record. Without it, a backup has only the namespaces that this library writes. */
  namespaces?(): Promise<string[]>;
}
