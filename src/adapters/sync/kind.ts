// What the sync of threads and the sync of values have in common.
import type { Json } from "../../core/json.js";
import type { Store } from "../../core/ports/store.js";
import type { Catalog } from "./catalog.js";
import type { Sources } from "./sources.js";

/** What `sync()` did. The two counts are of threads, files, entries of indexes and values of shared state. */
export interface SyncResult {
  /** How many were added, changed or deleted on the other side. */
  sent: number;
  /** How many were added, changed or deleted in this store. */
  received: number;
  /** The threads that two devices had both added to, each with the id that one of its versions has now been given here. */
  branched: { thread: string; branch: string }[];
  /** The files and other values that two devices had both changed, each with the name under which one version is kept. */
  keptTwice: { name: string; copy: string }[];
  /** What was in use, such as a thread that is running here. A later sync takes it up again. */
  waiting: string[];
  /** The local-only threads that changed and were not sent, because the hub is not encrypted. */
  withheld: string[];
}

/** One store during one sync. */
export interface Local {
  readonly store: Store;
  readonly catalog: Catalog;
  readonly sources: Sources;
  readonly device: string;
  /** The store has a catalog that another device wrote, as after a restore, so a missing thread was not deleted here. */
  readonly isInherited: boolean;
  readonly result: SyncResult;
  /** Set it if the store now holds something that the catalog lacks. */
  needsScan: boolean;
  /** Set it if something was erased, so that its traces are overwritten at the end. */
  needsWipe: boolean;
  /** Counts one thing that changed in this store. */
  count(): void;
  /** Call it in each long loop. It lets timers fire, and throws if the sync must end. */
  pause(): Promise<void>;
}

/** `incomplete` means that more of the item's content is needed, and `later` that it cannot be changed now. */
export type Merged = "done" | "incomplete" | "later";

/** What to store on a hub, which has no key and so can merge nothing. */
export interface Offer {
  head: unknown;
  extras?: Json;
  /** The content that the hub lacks. */
  body?: Json;
  /** The position up to which the body reaches. */
  to: number;
  /** Whether the hub must drop its earlier content. The body is then whole. */
  replaces: boolean;
  /** Whether a person would see a difference. */
  counts: boolean;
}

/** Threads, or one sort of value. */
export interface Kind {
  /** Brings the catalog up to date with the store. */
  scan(): Promise<void>;
  /** Throws unless this is the head of such an item. */
  check(key: string, head: unknown): void;
  /** Small values that travel with a head, such as titles. */
  extrasOf(key: string): Promise<Json | undefined>;
  /** The position from which the other side's content is needed, if any is. */
  wants(key: string, head: unknown): number | undefined;
  /** The content from that position on, for another store. */
  bodyOf(key: string, from: number): Promise<Json | undefined>;
  /** Makes the store hold both its own version and the other side's. */
  merge(key: string, head: unknown, extras: Json | undefined, bodies: readonly Json[]): Promise<Merged>;
  /** What a hub with this head lacks. The head must have been merged here. */
  offer(key: string, head: unknown, isSealed: boolean): Promise<Offer | "later" | undefined>;
}
