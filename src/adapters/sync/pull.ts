// Takes into a store what another side has.
import type { Json } from "../../core/json.js";
import { isSame } from "./hash.js";
import type { Replica } from "./replica.js";

/** How much earlier a thread is read again if it parted before the place that was tried. It grows with each try. */
const FIRST_STEP_BACK = 16;

/** An item as the other side has it. */
export interface Offered {
  key: string;
  head: unknown;
  extras(): Promise<Json | undefined>;
}

export interface Wanted {
  key: string;
  from: number;
}

/** Gives the other side's content for each of these, in their order. */
export type ReadBodies = (wanted: readonly Wanted[]) => AsyncIterable<readonly Json[]>;

/** Returns the keys of the items that could not be taken now. */
export async function pull(
  replica: Replica,
  offered: readonly Offered[],
  read: ReadBodies,
): Promise<string[]> {
  const left: string[] = [];
  const merge = async ({ key, head, extras }: Offered, bodies: readonly Json[]) => {
    await replica.pause();
    const merged = await replica.kindOf(key).merge(key, head, await extras(), bodies);
    if (merged === "later") left.push(key);
    return merged;
  };

  let wanted: (Offered & Wanted)[] = [];
  for (const item of offered) {
    const { key, head } = item;
    if (isSame(head, replica.catalog.items.get(key)?.head)) continue;
    const from = replica.kindOf(key, head).wants(key, head);
    if (from === undefined) await merge(item, []);
    else wanted.push({ ...item, from });
  }
  for (let step = FIRST_STEP_BACK; wanted.length; step *= 4) {
    const again: typeof wanted = [];
    let index = 0;
    for await (const bodies of read(wanted)) {
      const item = wanted[index++] as Offered & Wanted;
      if ((await merge(item, bodies)) !== "incomplete") continue;
      if (item.from) again.push({ ...item, from: Math.max(item.from - step, 0) });
      else left.push(item.key); // it has changed over there meanwhile
    }
    wanted = again;
  }
  return left;
}

export function pullFromStore(replica: Replica, other: Replica): Promise<string[]> {
  const offered = Array.from(other.catalog.items.values(), ({ key, head }) => ({
    key,
    head,
    extras: () => other.kindOf(key).extrasOf(key),
  }));
  return pull(replica, offered, async function* (wanted) {
    for (const { key, from } of wanted) {
      const body = await other.kindOf(key).bodyOf(key, from);
      yield body ? [body] : [];
    }
  });
}
