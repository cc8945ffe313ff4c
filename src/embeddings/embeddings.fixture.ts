import { seeded } from "../core/random.fixture.js";

/** Vectors around `clusters` centres, or with none, spread evenly. `offset` moves them all one way. */
export function vectorsFrom(seed, { dimensions, clusters = 0, offset = 0 }) {
  const random = seeded(seed);
  const noise = () => random.next() + random.next() + random.next() - 1.5;
  const centres = Array.from({ length: clusters }, () => Array.from({ length: dimensions }, noise));
  return () => {
    const centre = clusters ? random.pick(centres) : [];
    return Float32Array.from({ length: dimensions }, (_, at) => (centre[at] ?? 0) + noise() + offset);
  };
}

export function cosine(a, b) {
  let [product, squaresA, squaresB] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    product += a[at] * b[at];
    squaresA += a[at] ** 2;
    squaresB += b[at] ** 2;
  }
  return product / Math.sqrt(squaresA * squaresB);
}

/** The reference for the kernel: every entry, scored in plain JavaScript. */
export function plainSearch(entries, vector, k) {
  const scored = entries.map((entry) => ({ id: entry.id, score: cosine(entry.vector, vector) }));
  return scored.sort((a, b) => b.score - a.score).slice(0, k);
}

/** For tests of logic: texts are alike by the words that they share. `texts` lists what it has embedded. */
export function wordEmbedder(id = "words") {
  const texts = [];
  const vectorOf = (text) => {
    const vector = new Float32Array(256).fill(0.001);
    for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? []) {
      vector[[...word].reduce((hash, char) => (hash * 31 + char.codePointAt(0)) % 251, 7)]++;
    }
    return vector;
  };
  const embed = async (batch) => {
    texts.push(...batch);
    return batch.map(vectorOf);
  };
  return { id, texts, embed, local: true };
}

export const idsOf = (hits) => hits.map(({ id }) => id);
