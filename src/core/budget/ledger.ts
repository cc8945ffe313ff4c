import { journalOf } from "../journal/access.js";
import type { RunContext } from "../journal/context.js";
import { withStoreRetries } from "../journal/store-failures.js";
import type { Json } from "../json.js";
import type { Records } from "../ports/store.js";
import { type Account, accountIn, type IsLive, tidied } from "./account.js";

export const NAMESPACE = "victor.budget";
/** A clock that was wrong for a while comes back to a period that is not the last one used. */
const PERIODS_KEPT = 8;
export const DEFAULT_STALE_MS = 30_000;

/** Where an account is kept. */
export interface Ledger {
  read(): Promise<Account>;
  /** Atomic and durable. `change` may run more than once, and on an account that it has changed already. */
  update(change: (account: Account) => Account): Promise<void>;
  /** The `at` of a hold that is made or renewed now. */
  stamp(): number;
  readonly isLive: IsLive;
  /** How often a hold must be renewed, if at all. */
  readonly renewMs?: number;
}

/** An account in the run's journal, so that it moves with the thread and is deleted with it. */
export function runLedger(ctx: RunContext, name: string): Ledger {
  const { meter, openedAt, commit } = journalOf(ctx);
  const key = `${NAMESPACE}:${name}`;
  // A thread has one writer, so only the holds of this very run are under way.
  const isLive: IsLive = ({ at }) => at === openedAt;
  return {
    read: async () => accountIn(await meter.get(key)),
    async update(change) {
      await meter.update<Account>(key, (stored) => tidied(change(accountIn(stored)), isLive));
      await commit();
    },
    stamp: () => openedAt,
    isLive,
  };
}

/** A key's record is the account of the period that was last used, with the accounts of the `others` in it. */
type OfPeriod = Account & { period?: string };

export function periodsIn(stored: Json | undefined): OfPeriod[] {
  const { others = [], ...last } = (stored ?? {}) as unknown as OfPeriod & { others?: OfPeriod[] };
  return stored ? [{ ...accountIn(last), period: last.period }, ...others] : [];
}

/** An account in the store's records, which all threads and processes share. `period` is a day, say. */
export function keyLedger(
  records: Records,
  key: string,
  period: string | undefined,
  staleMs: number,
): Ledger {
  const own = (all: OfPeriod[]) => accountIn(all.find((account) => account.period === period));
  // A hold from the future was made before the clock was set back.
  const isLive: IsLive = ({ at }) => Math.abs(Date.now() - at) < staleMs;
  return {
    read: async () => own(periodsIn(await withStoreRetries(() => records.get(NAMESPACE, key)))),
    async update(change) {
      const changeRecord = (stored: Json | undefined) => {
        const all = periodsIn(stored);
        const others = all.filter((account) => account.period !== period).slice(0, PERIODS_KEPT - 1);
        return { ...tidied(change(own(all)), isLive), period, others } as unknown as Json;
      };
      await withStoreRetries(() => records.update(NAMESPACE, key, changeRecord));
    },
    stamp: () => Date.now(),
    isLive,
    renewMs: staleMs / 3,
  };
}
