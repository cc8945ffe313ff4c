import { sleep } from "../async.js";
import { asVictorError, VictorError } from "../errors.js";

const RETRY_DELAYS_MS = [0, 25, 250];

export function storeFailure(error: unknown): VictorError {
  return asVictorError(error, "store_failed", "The store");
}

export function throwStoreFailure(error: unknown): never {
  throw storeFailure(error);
}

/**
 * Runs a write to a store, and tries up to four times in all if it fails. A write that failed may still have
 * been stored, so yours must be safe to repeat.
 */
export async function withStoreRetries<T>(write: () => Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await write();
    } catch (error) {
      const delayMs = RETRY_DELAYS_MS[attempt];
      if (delayMs === undefined || (error instanceof VictorError && !error.retryable))
        throw storeFailure(error);
      await sleep(delayMs);
    }
  }
}
