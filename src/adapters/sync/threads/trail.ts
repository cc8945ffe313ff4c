// A trail has a short hash for each entry of a thread, and each hash covers all the entries before it. So one
// thread continues another exactly if its trail begins with the other's.
import type { Entry } from "../../../core/ports/store.js";
import { hashOf } from "../hash.js";

const SIZE = 8;

export const lengthOf = (trail: string) => trail.length / SIZE;

/** The trail of the first `length` entries. */
export const cutTo = (trail: string, length: number) => trail.slice(0, length * SIZE);

/** The hash that stands for the first `length` entries. It is "" for none, and past the end. */
export const hashAt = (trail: string, length: number) =>
  length ? trail.slice((length - 1) * SIZE, length * SIZE) : "";

export function nextHash(before: string, { v, type, scope, at, data, ignorable }: Entry): string {
  return hashOf(before + JSON.stringify([v, type, scope, at, data, ignorable]), SIZE);
}

export function extended(trail: string, entries: readonly Entry[]): string {
  let hash = hashAt(trail, lengthOf(trail));
  return trail + entries.map((entry) => (hash = nextHash(hash, entry))).join("");
}

/** How many entries two threads begin with in common. */
export function commonLength(a: string, b: string): number {
  let [low, high] = [0, Math.min(lengthOf(a), lengthOf(b))];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (hashAt(a, middle) === hashAt(b, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The start of one of these trails that ends with that hash at that length. */
export function trailOf(
  { length, hash }: { length: number; hash: string },
  among: readonly { trail: string }[],
) {
  const found = among.find(({ trail }) => hashAt(trail, length) === hash);
  return found && cutTo(found.trail, length);
}
