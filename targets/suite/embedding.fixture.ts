// What each runtime does to compare its embeddings with those of Transformers.js.
import { cosine } from "../../src/embeddings/embeddings.fixture.js";

export const TEXTS = [
  "The ferry leaves at nine.",
  "The train leaves at ten.",
  "",
  "Où est la crèche ? Привет, мир. 東京は日本の都市 😀",
  "function parseConfig(path) { return JSON.parse(read(path)); }",
  "A long text is cut where the model stops reading. ".repeat(400),
];

/** Ours, as plain lists. They are asked for together, which must change none. */
export async function embedTexts(embedder) {
  return (await embedder.embed(TEXTS)).map((vector) => [...vector]);
}

export const leastCosine = (ours, theirs) =>
  Math.min(...theirs.map((vector, index) => cosine(vector, ours[index])));
