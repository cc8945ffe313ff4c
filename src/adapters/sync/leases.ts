import { sleep } from "../../core/async.js";
import type { VictorError } from "../../core/errors.js";
import { Lease } from "../../core/journal/lease.js";
import type { Store } from "../../core/ports/store.js";

/** How long a sync that crashed keeps others waiting. */
export const LEASE_MS = 8000;
const POLL_MS = 25;

/** A lease of that name, or nothing if another holds it. A name that gets no entries is never listed as a thread. */
export async function tryLease(store: Store, name: string, onLost?: (error: VictorError) => void) {
  const lease = new Lease(store, name);
  return lease.acquire({ leaseMs: LEASE_MS }, onLost).then(
    () => lease,
    (error: VictorError) => (error.code === "busy" ? undefined : Promise.reject(error)),
  );
}

/** Runs `work` once it has the lease of that name in all the stores. It holds none while it waits, so no two block each other. */
export async function withLeases<T>(
  stores: readonly Store[],
  name: string,
  { signal, onLost }: { signal?: AbortSignal; onLost?(error: VictorError): void },
  work: () => Promise<T>,
): Promise<T> {
  for (; ; await sleep(POLL_MS * (1 + Math.random()), signal)) {
    const held: Lease[] = [];
    try {
      for (const store of stores) {
        const lease = await tryLease(store, name, onLost);
        if (!lease) break;
        held.push(lease);
      }
      if (held.length === stores.length) return await work();
    } finally {
      for (const lease of held) await lease.release();
    }
  }
}
