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

/** How many rounds a fuzz test runs. `FUZZ=100` runs a hundred times as many, which begin with the same ones. */
export const roundsOf = (usual) => usual * Number(globalThis.process?.env?.FUZZ ?? 1);

const ODD_TEXT = [
  '"',
  "\\",
  "{",
  "}",
  "[",
  "]",
  ",",
  ":",
  "\n",
  "\r",
  "\0",
  "<",
  "\ud800",
  "null",
  "__proto__",
];
const ODD_VALUES = [null, 0, -1, 1.5, 1e300, true, "", "__proto__", [], [null], [[]], {}, { length: 2 }];

/** The text with up to three stretches cut, doubled, replaced or left off. */
export function damagedText(text, { below, pick }) {
  for (let edits = 1 + below(3); edits--; ) {
    const from = below(text.length + 1);
    const to = from + below(20);
    const [before, inside, after] = [text.slice(0, from), text.slice(from, to), text.slice(to)];
    text =
      before +
      pick([after, inside + inside + after, pick(ODD_TEXT) + after, pick(ODD_TEXT) + inside + after, ""]);
  }
  return text;
}

/** The JSON value with one member, at any depth, left out or of another type. */
export function damagedValue(value, random) {
  const keys = value && typeof value === "object" ? Object.keys(value) : [];
  if (!keys.length || !random.below(8)) return random.pick([...ODD_VALUES, undefined]);
  const key = random.pick(keys);
  return Object.assign(structuredClone(value), { [key]: damagedValue(value[key], random) });
}
