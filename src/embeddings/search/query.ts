import { checkVector } from "./encoding.js";
import { MAX_PICKS, PLANE_STRIDE } from "./layout.js";
import type { Vectors } from "./vectors.js";

/** What 1 is in a query of int16. */
const UNIT = 16_384;
/**
 * The share of the dimensions whose bits are read. The rest are near the mean in the query, so their bits
 * would add more noise than news.
 */
const PICKED_SHARE = 1 / 3;
/** A dimension that weighs less than this share of the eighth heaviest is not picked even then. */
const LEAST_WEIGHT = 0.1;

/** Puts a query into the kernel's memory. Returns what its scores must be multiplied by to be cosines. */
export function writeQuery({ shape, layout, views }: Vectors, vector: ArrayLike<number>): number {
  const largest = checkVector(vector, shape.dimensions, "the query");
  let squares = 0;
  for (let at = 0; at < vector.length; at++) squares += ((vector[at] as number) / largest) ** 2;
  const toUnit = (shape.exact ? 1 : UNIT) / Math.sqrt(squares);

  const into = shape.exact ? views.floats : views.int16;
  const start = layout.shared.query / into.BYTES_PER_ELEMENT;
  for (let at = 0; at < vector.length; at++) {
    const value = ((vector[at] as number) / largest) * toUnit;
    into[start + at] = shape.exact ? value : Math.floor(value + 0.5);
  }
  return shape.exact ? 1 : 1 / UNIT;
}

/** Lists the planes where the written query is furthest below the mean, and as many above. Returns that number. */
export function pickPlanes({ layout, views, spreads }: Vectors): number {
  const { length } = spreads;
  const [query, means, picks] = [layout.shared.query / 2, layout.shared.means / 4, layout.shared.picks / 4];
  const weightOf = (at: number) =>
    ((views.int16[query + at] as number) / UNIT - (views.floats[means + at] as number)) *
    (spreads[at] as number);

  // Each key has its weight above and its dimension below, so that a native sort of integers orders them.
  const keys = new Int32Array(length);
  let heaviest = Number.MIN_VALUE;
  for (let at = 0; at < length; at++) heaviest = Math.max(heaviest, Math.abs(weightOf(at)));
  for (let at = 0; at < length; at++) keys[at] = (((weightOf(at) / heaviest) * 0x7fff) << 16) | at;
  keys.sort();

  const half = Math.min(Math.ceil((length * PICKED_SHARE) / 16) * 8, MAX_PICKS / 2);
  const eighth = Math.min(7, length - 1);
  const least = Math.max(-(keys[eighth] as number), keys[length - 1 - eighth] as number, 0) * LEAST_WEIGHT;
  for (let rank = 0; rank < half; rank++) {
    const [below = 0, above = 0] = [keys[rank], keys[length - 1 - rank]];
    views.words[picks + rank] = (below < -least ? below & 0xffff : layout.dimensions) * PLANE_STRIDE;
    views.words[picks + half + rank] = (above > least ? above & 0xffff : layout.dimensions) * PLANE_STRIDE;
  }
  return half;
}
