import type { Json } from "../json.js";

/** One line of a thread. `docs/reference/journal.md` describes each type. */
export interface Entry {
  readonly v: number;
  readonly type: string;
  /** Who wrote it: "" for the thread's own run, and a path such as "/review:3/run" for a child. */
  readonly scope: string;
  /** Milliseconds since 1970. */
  readonly at: number;
  readonly data: Json;
  /** A version that does not know this type may skip the entry. */
  readonly ignorable?: boolean;
}

/** `running` is also the status of a thread whose writer crashed. */
export type ThreadStatus = "running" | "paused" | "done" | "stopped" | "failed";

export interface ThreadInfo {
  thread: string;
  status: ThreadStatus;
  /** Milliseconds since 1970. */
  createdAt: number;
  /** When the status last changed. */
  updatedAt: number;
}

export interface ThreadQuery {
  prefix?: string;
  status?: ThreadStatus;
  limit?: number;
  offset?: number;
}

export interface Commit {
  /** The lease under which to write. */
  epoch: string;
  /** How many entries the thread has before these. */
  position: number;
  entries: readonly Entry[];
  status?: ThreadStatus;
  /** Gives up the lease in the same transaction. */
  release?: boolean;
}

/** Keeps threads, which are append-only lists of entries with one writer at a time, and records. */
export interface Store {
  /**
   * Makes `epoch` the thread's writer for `ttlMs`. An epoch is unique to one tenure. Returns false if
   * another epoch's lease is still live, unless `takeover` is set.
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
  readonly records: Records;
  /**
   * For a store that holds only some of an application's threads, as a Durable Object's does: the records
   * that all of them share. Keyed budgets, `team` and `global` state, memories and cached replies go there.
   */
  readonly shared?: Records;
  close(): Promise<void>;
}

/** The records in which all the threads of an application meet. */
export function sharedRecordsOf(store: Store): Records {
  return store.shared ?? store.records;
}

export type WipeDepth = "log" | "all";

/** JSON values by namespace and key, shared between threads. `undefined` stands for no value. */
export interface Records {
  get(namespace: string, key: string): Promise<Json | undefined>;
  /** In a stable order of keys. Pass the last key of a page as `after` to get the next page. */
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
}
