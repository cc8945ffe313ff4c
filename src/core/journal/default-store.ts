// The store of an agent or a graph that was given none. It must not grow for ever in a server, so it drops
// old threads that nobody named. Their ids say so, and a run on one that is gone is refused.

import { ulid } from "ulid";
import { VictorError } from "../errors.js";
import type { Store } from "../ports/store.js";
import { threadNamespace } from "../records/copies.js";
import { erasingStore } from "../records/erasing-store.js";
import { clearRecords } from "../records/pages.js";
import { plainMemoryStore } from "./memory-store.js";

/** The oldest unnamed threads go once all such threads have this many entries. */
const ENTRIES_KEPT = 10_000;
/** Made of a ULID's own letters, so that the id is still one. */
const MARK = "0TEMP0";

export class DefaultStore {
  readonly store: Store;
  readonly #plain = plainMemoryStore();
  /** The length of each thread that may be dropped, oldest first. */
  readonly #lengths = new Map<string, number>();
  #total = 0;

  constructor() {
    this.store = erasingStore({
      ...this.#plain,
      // Whoever takes a thread again has named it, also another agent that was given this store.
      lease: (thread, lease) => {
        this.#keep(thread);
        return this.#plain.lease(thread, lease);
      },
    });
  }

  newThread(): string {
    return ulid().slice(0, -MARK.length) + MARK;
  }

  /** Lets a thread go once enough later ones have come. What was remembered from it stays. */
  async release(thread: string, length: number): Promise<void> {
    this.#lengths.set(thread, length);
    this.#total += length;
    for (const oldest of this.#lengths.keys()) {
      if (this.#total <= ENTRIES_KEPT || oldest === thread) break;
      this.#keep(oldest);
      await this.#plain.delete(oldest);
      await clearRecords(this.#plain.records, threadNamespace(oldest));
    }
  }

  #keep(thread: string): void {
    this.#total -= this.#lengths.get(thread) ?? 0;
    this.#lengths.delete(thread);
  }
}

/** For a thread that the caller named and that has no entries. */
export function checkNotForgotten(thread: string): void {
  if (!thread.endsWith(MARK) || thread.length !== 26) return;
  throw new VictorError(
    "thread_not_found",
    `Thread "${thread}" is gone. An agent or graph with no \`store\` keeps only its latest threads, and only in memory. Give it a store.`,
  );
}
