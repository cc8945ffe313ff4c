import { getOrCreate } from "../get-or-create.js";
import { type RunContext, scopeOf } from "../journal/context.js";
import type { Run } from "../journal/scope.js";
import { sharedState } from "../journal/shared-state.js";
import { withStoreRetries } from "../journal/store-failures.js";
import type { Json } from "../json.js";
import type { Records } from "../ports/store.js";
import { pagesOf } from "../records/pages.js";
import { type Account, accountIn, balanceOf, type IsLive, tidied, withHold } from "./account.js";

const NAMESPACE = "victor.budget";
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

const runStamps = /* @__PURE__ */ new WeakMap<Run, number>();

/** An account in the run's journal, so that it moves with the thread and is deleted with it. */
export function runLedger(ctx: RunContext, name: string): Ledger {
  const scope = scopeOf(ctx).child("budget");
  const { journal } = scope.run;
  const key = `${NAMESPACE}:${name}`;
  // A hook that starts again normally skips the changes that it made before, but each try at a model must count.
  const state = () => sharedState(scope, "workflow", { questions: 0, changes: journal.length });
  // A thread has one writer, so only the holds of this very run are under way. Its place in the thread names it.
  const stamp = getOrCreate(runStamps, scope.run, () => journal.length);
  const isLive: IsLive = ({ at }) => at === stamp;
  return {
    read: async () => accountIn(await state().get(key)),
    async update(change) {
      await state().update<Account>(key, (stored) => tidied(change(accountIn(stored)), isLive));
      await journal.commit();
    },
    stamp: () => stamp,
    isLive,
  };
}

/** A key's record is the account of the period that was last used, with the accounts of the `others` in it. */
type OfPeriod = Account & { period?: string };

function periodsIn(stored: Json | undefined): OfPeriod[] {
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

/** Moves what each key has spent in one store's records to another's. After a crash, call it again with the same `id`. */
export async function adoptAccounts(from: Records, to: Records, id: string): Promise<void> {
  for await (const page of pagesOf(from, NAMESPACE)) {
    for (const [key, stored] of page) {
      for (const account of periodsIn(stored).reverse()) {
        // A hold that has lapsed counts as spent, and writing it twice changes nothing.
        const hold = { amounts: balanceOf(account, () => false).spent, at: 0 };
        await keyLedger(to, key, account.period, DEFAULT_STALE_MS).update((shared) =>
          withHold(shared, id, hold),
        );
      }
      await from.write(NAMESPACE, [[key, undefined]]);
    }
  }
}
