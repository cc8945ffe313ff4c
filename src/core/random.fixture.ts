/** A seeded source of choices, for property tests. */
export function seeded(seed) {
  let state = seed * 0x9e3779b9;
  const next = () => {
    state = (Math.imul(state | 0, 1664525) + 1013904223) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  return { next, below, pick: (items) => items[below(items.length)] };
}
