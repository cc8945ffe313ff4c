import type { Records } from "../ports/store.js";
import { pagesOf } from "../records/pages.js";
import { balanceOf, withHold } from "./account.js";
import { DEFAULT_STALE_MS, keyLedger, NAMESPACE, periodsIn } from "./ledger.js";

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
