import { type SqlDriver, sql } from "../../../src/adapters/sql/driver.js";
import { adoptAccounts } from "../../../src/core/budget/adopt-accounts.js";
import { canonicalJson } from "../../../src/core/json.js";
import type { Records } from "../../../src/core/ports/store.js";
import { clearRecords, pagesOf } from "../../../src/core/records/pages.js";
import { REPLIES } from "../../../src/core/routing/response-cache.js";

/** Before the namespace of a value that another thread's came ahead of. It stays in its object. */
const SET_ASIDE = "victor.unshared:";

/** Moves what an object kept for itself to the shared records. A crash may cut it short at any point. */
export async function carryOver(
  driver: SqlDriver,
  local: Records,
  shared: Records,
  id: string,
): Promise<void> {
  const rows = await driver.execute(sql`SELECT DISTINCT namespace FROM victor_records
    WHERE namespace = 'state:global:' OR (namespace >= 'state:team:' AND namespace < 'state:team;')`);
  for (const { namespace } of rows) await adoptState(local, shared, namespace as string);
  await adoptAccounts(local, shared, id);
  // Nothing reads these any more, and deleting their threads would not find them.
  await clearRecords(local, REPLIES);
}

async function adoptState(local: Records, shared: Records, namespace: string): Promise<void> {
  for await (const page of pagesOf(local, namespace)) {
    for (const [key, value] of page) {
      const kept = await shared.update(namespace, key, (current) =>
        current === undefined ? value : current,
      );
      if (canonicalJson(kept) !== canonicalJson(value))
        await local.write(SET_ASIDE + namespace, [[key, value]]);
      await local.write(namespace, [[key, undefined]]);
    }
  }
}
