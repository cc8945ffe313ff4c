import { ulid } from "ulid";
import { invalidArgument, VictorError } from "../errors.js";
import type { Commit, Entry, Store } from "../ports/store.js";
import { every, stopwatch } from "../time.js";
import { checkReadable, frozenEntry } from "./entry.js";
import { CLOCK_CHECK_MS, DEFAULT_LEASE_MS } from "./expiry.js";
import { HeldValues } from "./held.js";
import { throwStoreFailure, withStoreRetries } from "./store-failures.js";

export interface LeaseOptions {
  /** Takes over a thread that another run still holds, which then aborts. Use it after a crash. */
  takeover?: boolean;
  /** How long after a crash the thread stays `busy`. The default is 30 s. */
  leaseMs?: number;
}

/** A thread's entries, frozen as folds expect, once it is known that this version can read them. */
export async function readEntries(
  store: Store,
  thread: string,
  held = new HeldValues(store, thread),
  from = 0,
): Promise<Entry[]> {
  const entries = await store.read(thread, { from }).catch(throwStoreFailure);
  checkReadable(entries);
  return held.load(entries.map(frozenEntry)).catch(throwStoreFailure);
}

export function checkThreadId(thread: string): void {
  if (typeof thread !== "string" || !/^[^\p{Cc}\p{Cs}]{1,512}$/u.test(thread))
    throw invalidArgument("A thread's id must be text of 1 to 512 characters, with no control character.");
}

/** The right to append to one thread. It renews itself until it is released or lost. */
export class Lease {
  readonly #store: Store;
  readonly #thread: string;
  readonly #epoch = ulid();
  #endRenewals: (() => void) | undefined;
  #isReleasing = false;

  constructor(store: Store, thread: string) {
    checkThreadId(thread);
    this.#store = store;
    this.#thread = thread;
  }

  /** Throws `busy` if another writer holds the thread. `onLost` is called if one takes it later. */
  async acquire(
    { takeover, leaseMs = DEFAULT_LEASE_MS, served }: LeaseOptions & { served?: object },
    onLost?: (error: VictorError) => void,
  ) {
    const lease = { epoch: this.#epoch, ttlMs: leaseMs, takeover };
    const isTaken = await this.#store.lease(this.#thread, lease).catch(async (error) => {
      await this.#giveUp(); // it may have been granted all the same
      return throwStoreFailure(error);
    });
    if (!isTaken) {
      throw new VictorError(
        "busy",
        served
          ? 'The thread is running. Wait for its end, or cancel it. New input can wait with ifBusy: "queue".'
          : `Thread "${this.#thread}" is running. Pass ifBusy: "queue" to wait, or takeover: true if its run crashed.`,
        { retryable: true },
      );
    }
    this.#keepRenewing(leaseMs, onLost);
  }

  /** Retries a failed append, which is safe because the store knows a commit that it already has. */
  async append(commit: Omit<Commit, "epoch">): Promise<void> {
    // The last commit may wait long for a lock, so renewals go on. One that follows it finds the lease gone.
    this.#isReleasing = !!commit.release;
    try {
      const whole = { epoch: this.#epoch, ...commit };
      if (!(await withStoreRetries(() => this.#store.append(this.#thread, whole)))) throw this.#lost();
    } catch (error) {
      await this.#giveUp();
      throw error;
    }
    if (commit.release) this.#stopRenewing();
  }

  /** Does nothing if the lease is not held. */
  async release(): Promise<void> {
    if (this.#endRenewals) await this.#giveUp();
  }

  /** Renews after a third of the lease has passed, or the wall clock has moved that far either way. */
  #keepRenewing(leaseMs: number, onLost?: (error: VictorError) => void): void {
    const intervalMs = leaseMs / 3;
    let [renewedAt, sinceRenewal] = [Date.now(), stopwatch()];
    this.#endRenewals = every(Math.min(intervalMs / 2, CLOCK_CHECK_MS), async () => {
      if (Math.max(sinceRenewal(), Math.abs(Date.now() - renewedAt)) < intervalMs) return;
      [renewedAt, sinceRenewal] = [Date.now(), stopwatch()];
      // A renewal that fails proves nothing, and appends are fenced either way.
      const isHeld = await this.#store.renew(this.#thread, this.#epoch, leaseMs).catch(() => true);
      if (!isHeld && this.#endRenewals && !this.#isReleasing) onLost?.(this.#lost());
    });
  }

  /** If the store cannot be reached, the lease expires by itself. */
  async #giveUp(): Promise<void> {
    this.#stopRenewing();
    await this.#store.renew(this.#thread, this.#epoch, 0).catch(() => {});
  }

  #stopRenewing(): void {
    this.#endRenewals?.();
    this.#endRenewals = undefined;
  }

  #lost(): VictorError {
    return new VictorError(
      "lease_lost",
      `Thread "${this.#thread}" was taken over or deleted, so this run ended.`,
    );
  }
}
