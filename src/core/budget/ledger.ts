import { type RunContext, scopeOf } from "../journal/context.js";
import { sharedState } from "../journal/shared-state.js";
import type { Json } from "../json.js";
import type { Records } from "../ports/store.js";

export const MEASURES = ["tokens", "cost", "calls", "ms"] as const;
const NAMESPACE = "victor.budget";

/** Tokens in and out, US dollars, model calls, and milliseconds. */
export type Amounts = Record<(typeof MEASURES)[number], number>;

export const NOTHING: Amounts = { tokens: 0, cost: 0, calls: 0, ms: 0 };

export interface Account {
  spent: Amounts;
  /** The most that the calls under way can take. What a crash leaves here stays, since that call may have been billed. */
  held: Amounts;
  /** When a call last said that it is under way, in milliseconds since 1970. */
  heldAt: number;
  /** How many more times a person has allowed the limits. */
  grants: number;
  /** For a key: which day, say, this is of. An account of an earlier one counts as empty. */
  period?: string;
}

export interface Ledger {
  read(): Promise<Account>;
  /** Atomic and durable. `change` may run more than once. */
  update(change: (account: Account) => Account): Promise<void>;
}

export function plus(a: Amounts, b: Amounts, times = 1): Amounts {
  return Object.fromEntries(MEASURES.map((measure) => [measure, a[measure] + times * b[measure]])) as Amounts;
}

function accountFor(stored: unknown, period?: string): Account {
  const account = stored as Account | undefined;
  return account && account.period === period
    ? account
    : { spent: NOTHING, held: NOTHING, heldAt: 0, grants: 0, period };
}

/** An account in the run's journal, so that it moves with the thread and is deleted with it. */
export function runLedger(ctx: RunContext, name: string): Ledger {
  const scope = scopeOf(ctx).child("budget");
  const { journal } = scope.run;
  const key = `${NAMESPACE}:${name}`;
  // A hook that starts again normally skips the changes that it made before, but each try at a model must count.
  const state = () => sharedState(scope, "workflow", { questions: 0, changes: journal.under("").length });
  const current = (stored: unknown) => {
    const account = accountFor(stored);
    // A thread has one writer, so whatever was held before this run began is no longer under way.
    const start = journal
      .under("")
      .findLast((entry) => !entry.scope && /^run\.(?:start|resume)$/.test(entry.type));
    return account.heldAt < (start?.at ?? 0) ? { ...account, heldAt: 0 } : account;
  };
  return {
    read: async () => current(await state().get(key)),
    async update(change) {
      await state().update<Account>(key, (stored) => change(current(stored)));
      await journal.commit();
    },
  };
}

/** An account in the store's records, which all threads and processes share. */
export function keyLedger(records: Records, key: string, period: string | undefined): Ledger {
  return {
    read: async () => accountFor(await records.get(NAMESPACE, key), period),
    async update(change) {
      await records.update(NAMESPACE, key, (stored) => {
        const account = change(accountFor(stored, period));
        // A call that began before midnight settles into a period that is over.
        const isOver = ((stored as Account | undefined)?.period ?? "") > (period ?? "");
        return isOver ? stored : (account as unknown as Json);
      });
    },
  };
}
