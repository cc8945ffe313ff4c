// The three ways to rank a table's entries.

import type { Item } from "../../core/records/index-log.js";
import { FUSION_DEPTH, fuse } from "./fusion.js";
import { cosinesOf, nearest, type Scored } from "./nearest.js";
import type { Table } from "./table.js";

export interface Wanted {
  k: number;
  /** Is asked about the rows of entries. */
  accepts?: (row: number) => boolean;
}

/** An entry of several passages has the score of its best. */
export function byMeaning(table: Table, vector: ArrayLike<number>, { k, accepts }: Wanted): Scored[] {
  if (!table.passages) return nearest(table.vectors, vector, k, accepts);
  const acceptsEntry = (row: number) => {
    const own = table.entryRowOf(row);
    return own !== undefined && accepts?.(own) !== false;
  };
  for (let count = 2 * k; ; count *= 4) {
    const rows = nearest(table.vectors, vector, count, acceptsEntry);
    const entries = bestOfEach(table, rows);
    if (entries.length >= k || rows.length < count) return entries.slice(0, k);
  }
}

/** An exact id or code adds more than any words could. */
export function byWords(table: Table, text: string, { k, accepts }: Wanted): Scored[] {
  const { matches } = table.keywords.search(text, accepts);
  const highest = matches.reduce((most, { score }) => Math.max(most, score), 0);
  return matches.slice(0, k).map(({ row, score, codes }) => ({ row, score: score + codes * highest }));
}

export function byBoth(
  table: Table,
  vector: ArrayLike<number>,
  text: string,
  { k, accepts }: Wanted,
): Scored[] {
  const depth = Math.max(2 * k, FUSION_DEPTH);
  const found = table.keywords.search(text, accepts);
  const near = byMeaning(table, vector, { k: depth, accepts });
  const nearRows = new Set(near.map(({ row }) => row));
  // Each candidate gets both of its scores, whichever search found it.
  const matches = found.matches.filter(({ row }, place) => place < depth || nearRows.has(row));
  const others = matches.flatMap(({ row }) =>
    nearRows.has(row) ? [] : table.idsOf(table.items[row] as Item),
  );
  const far = cosinesOf(
    table.vectors,
    vector,
    others.flatMap((id) => table.rowOf.get(id) ?? []),
  );
  return fuse([...near, ...bestOfEach(table, far)], { ...found, matches }).slice(0, k);
}

/** `rows` has the best first. */
function bestOfEach(table: Table, rows: readonly Scored[]): Scored[] {
  const best = new Map<number, number>();
  for (const { row, score } of rows) {
    const own = table.entryRowOf(row) as number;
    if (!best.has(own)) best.set(own, score);
  }
  return Array.from(best, ([row, score]) => ({ row, score }));
}
