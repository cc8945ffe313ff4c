import { sleep } from "../async.js";
import { asVictorError, invalidArgument, VictorError } from "../errors.js";
import type { Commit, Store } from "../ports/store.js";
import { ulid } from "../ulid.js";
import { checkReadable, type Entry, frozenEntry } from "./entry.js";

const DEFAULT_LEASE_MS = 30_000;
const APPEND_RETRY_DELAYS_MS = [0, 25, 250];

export interface LeaseOptions {
  /** Takes the thread from its writer, which then aborts. For use after a crash. */
  takeover?: boolean;
  /** How long after a crash the thread stays `busy`. The default is 30 s. */
  leaseMs?: number;
}

export function storeFailure(error: unknown): VictorError {
  return asVictorError(error, "store_failed", "The store");
}

function throwStoreFailure(error: unknown): never {
  throw storeFailure(error);
}

/** A thread's entries, frozen as folds expect, once it is known that this version can read them. */
export async function readEntries(store: Store, thread: string): Promise<Entry[]> {
  const entries = await store.read(thread).catch(throwStoreFailure);
  checkReadable(entries);
  return entries.map(frozenEntry);
}

/** The right to append to one thread. It renews itself until it is released or lost. */
export class Lease {
  readonly #store: Store;
  readonly #thread: string;
  readonly #epoch = ulid();
  #renewal: ReturnType<typeof setInterval> | undefined;

  constructor(store: Store, thread: string) {
    if (typeof thread !== "string" || !/^[^\p{Cc}\p{Cs}]{1,512}$/u.test(thread)) {
      throw invalidArgument("A thread's id must be text of 1 to 512 characters, with no control character.");
    }
    this.#store = store;
    this.#thread = thread;
  }

  /** Throws `busy` if another writer holds the thread. `onLost` is called if one takes it later. */
  async acquire(
    { takeover, leaseMs = DEFAULT_LEASE_MS }: LeaseOptions,
    onLost?: (error: VictorError) => void,
  ) {
    const lease = { epoch: this.#epoch, ttlMs: leaseMs, takeover };
    if (!(await this.#store.lease(this.#thread, lease).catch(throwStoreFailure))) {
      throw new VictorError(
        "busy",
        `Thread "${this.#thread}" is running. Pass ifBusy: "queue" to wait, or takeover: true if its run crashed.`,
        { retryable: true },
      );
    }
    this.#renewal = setInterval(async () => {
      // A renewal that fails proves nothing, and appends are fenced either way.
      const held = await this.#store.renew(this.#thread, this.#epoch, leaseMs).catch(() => true);
      if (!held && this.#renewal) onLost?.(this.#lost());
    }, leaseMs / 3);
  }

  /** Retries a failed append, which is safe because the store knows a commit that it already has. */
  async append(commit: Omit<Commit, "epoch">): Promise<void> {
    if (commit.release) this.#stopRenewing();
    for (let attempt = 0; ; attempt++) {
      try {
        if (await this.#store.append(this.#thread, { epoch: this.#epoch, ...commit })) return;
        throw this.#lost();
      } catch (error) {
        const delayMs = APPEND_RETRY_DELAYS_MS[attempt];
        if (delayMs !== undefined && (!(error instanceof VictorError) || error.retryable))
          await sleep(delayMs);
        else {
          await this.#giveUp();
          throw storeFailure(error);
        }
      }
    }
  }

  /** Does nothing if the lease is not held. */
  async release(): Promise<void> {
    if (this.#renewal) await this.#giveUp();
  }

  /** If the store cannot be reached, the lease expires by itself. */
  async #giveUp(): Promise<void> {
    this.#stopRenewing();
    await this.#store.renew(this.#thread, this.#epoch, 0).catch(() => {});
  }

  #stopRenewing(): void {
    clearInterval(this.#renewal);
    this.#renewal = undefined;
  }

  #lost(): VictorError {
    return new VictorError(
      "lease_lost",
      `Thread "${this.#thread}" was taken over or deleted, so this run ended.`,
    );
  }
}
