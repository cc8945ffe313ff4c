// Unit vectors of 384 dimensions to search among, and to search for.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { seeded, transformersPipeline } from "../models/fixtures.mjs";

export const DIMENSIONS = 384;

const rowsOf = (all) =>
  Array.from({ length: all.length / DIMENSIONS }, (_, row) =>
    all.subarray(row * DIMENSIONS, (row + 1) * DIMENSIONS),
  );

/** A hundred Gaussian centres with as much Gaussian noise. Within a cluster nothing but noise orders the neighbours. */
export function clusters(count) {
  const queries = 50;
  let state = 1;
  const share = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const normal = () => Math.sqrt(-2 * Math.log(share())) * Math.cos(2 * Math.PI * share());
  const centres = rowsOf(Float32Array.from({ length: 100 * DIMENSIONS }, normal));
  const rows = rowsOf(new Float32Array((queries + count) * DIMENSIONS));
  for (const row of rows) {
    const centre = centres[Math.floor(share() * centres.length)];
    for (let at = 0; at < DIMENSIONS; at++) row[at] = centre[at] + normal();
    const length = Math.hypot(...row);
    for (let at = 0; at < DIMENSIONS; at++) row[at] /= length;
  }
  return { queries: rows.slice(0, queries), vectors: rows.slice(queries) };
}

/** The distinct glosses of Princeton's WordNet, in a seeded order. */
export function glossTexts() {
  const folder = process.env.WORDNET ?? "/usr/share/wordnet";
  if (!existsSync(folder))
    throw new Error("Install wordnet-base, or set WORDNET to the folder that has data.noun.");
  const glossesIn = (part) =>
    readFileSync(join(folder, `data.${part}`), "latin1").match(/(?<= \| )[^;\n]*[^;\s]/g);
  const random = seeded(7);
  const ranked = [...new Set(["noun", "verb", "adj", "adv"].flatMap(glossesIn))].map((text) => [
    random.next(),
    text,
  ]);
  return ranked.sort(([a], [b]) => a - b).map(([, text]) => text);
}

/** Glosses as all-MiniLM-L6-v2 embeds them. Making them takes minutes, so they are kept. */
export async function glosses(count) {
  const queries = 500;
  const file = new URL(`../results/glosses-${count}.f32`, import.meta.url);
  if (!existsSync(file)) {
    const { transformersEmbedder } = await import("../../dist/src/embeddings.js");
    const embedder = transformersEmbedder(await transformersPipeline(), { id: "native" });
    const texts = glossTexts().slice(0, queries + count);
    const all = new Float32Array(texts.length * DIMENSIONS);
    for (let start = 0; start < texts.length; start += 5000) {
      console.error(`Embedding glosses: ${start} of ${texts.length}`);
      for (const [row, vector] of (await embedder.embed(texts.slice(start, start + 5000))).entries())
        all.set(vector, (start + row) * DIMENSIONS);
    }
    mkdirSync(new URL(".", file), { recursive: true });
    writeFileSync(file, all);
  }
  const rows = rowsOf(new Float32Array(readFileSync(file).buffer));
  return { queries: rows.slice(0, queries), vectors: rows.slice(queries) };
}
