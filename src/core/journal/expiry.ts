// A lease ends at a time on the wall clock, and that clock can jump. So its holder watches the clock and renews
// at once after a jump, and whoever finds a lease expired first gives the holder a moment to do so.
import { sleep } from "../async.js";

export const DEFAULT_LEASE_MS = 30_000;
/** How often a holder looks at the clock. */
export const CLOCK_CHECK_MS = 200;
const GRACE_MS = 3 * CLOCK_CHECK_MS;

/**
 * What to do about another writer's lease. `take` it, if it has not been renewed during this call. `leave` it.
 * Or `restart` its time from now, since it was renewed in the future: the clock has been set back.
 */
export async function judgeLease(
  expiresAt: number,
  ttlMs: number,
  now = Date.now(),
): Promise<"take" | "leave" | "restart"> {
  const left = expiresAt - now;
  if (left > 0) return left > ttlMs ? "restart" : "leave";
  await sleep(Math.min(ttlMs, GRACE_MS));
  return "take";
}
