// How an index takes in the entries that came from other devices.

import { fromBase64 } from "@exodus/bytes/base64.js";
import { concatBytes } from "@noble/hashes/utils.js";
import type { Arrival } from "../../core/records/arrivals.js";
import { type Batch, type Item, passageId, type Stamp } from "../../core/records/index-log.js";
import type { Contents } from "./contents.js";

/** Items with their vectors, ready to be written. */
export type Embedded = Omit<Batch, "removed"> & { shape: Stamp };

/**
 * Vectors of the index's own embedder are used as they are, and `embed` makes the others anew. With no `embed`,
 * and for an entry that has no text, the others go on waiting.
 */
export async function takeArrivals(
  contents: Contents,
  embed: ((items: Item[]) => Promise<Embedded>) | undefined,
): Promise<void> {
  const { arrivals } = contents.log ?? {};
  if (!arrivals) return;
  const write = async (taken: Arrival[], { shape, ...batch }: Embedded) => {
    await contents.write({ ...batch, removed: [] }, shape);
    for (const arrival of taken) await arrivals.settle(arrival);
  };
  for await (const page of arrivals.pages()) {
    const stamp = page.find((own) => contents.accepts(own.stamp))?.stamp;
    const fits = (own: Arrival) => !!stamp && contents.accepts(own.stamp) && isAlike(own.stamp, stamp);
    const [ready, foreign] = [
      page.filter(fits),
      page.filter((own) => !fits(own) && own.item.text !== undefined),
    ];
    if (stamp) await write(ready, asTheyCame(ready, stamp));
    if (!embed || !foreign.length) continue;

    const embedded = await embed(foreign.map(({ item: { passages: _, ...item } }) => item));
    // One may have been erased while the embedder worked.
    const present = await Promise.all(foreign.map(({ item }) => arrivals.get(item.id)));
    if (!present.every(Boolean)) return takeArrivals(contents, embed);
    await write(foreign, embedded);
  }
}

const isAlike = (a: Stamp, b: Stamp) =>
  a.embedder === b.embedder && a.dimensions === b.dimensions && a.exact === b.exact;

function asTheyCame(arrivals: readonly Arrival[], shape: Stamp): Embedded {
  const items = arrivals.flatMap(({ item }) => [
    ...Array.from({ length: item.passages ?? 0 }, (_, index) => ({ id: passageId(item.id, index + 1) })),
    item,
  ]);
  return { items, values: concatBytes(...arrivals.map(({ values }) => fromBase64(values))), shape };
}
