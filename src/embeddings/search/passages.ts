// An entry whose text is longer than its embedder reads has further vectors, one for each passage of the rest.
import { startOf } from "../../core/agent/compaction/size.js";
import type { Item } from "../../core/records/index-log.js";
import { cutProse } from "./chunks/prose.js";

/** One vector tells the subjects of a long passage apart less well, so those after the first are kept this short. */
const PASSAGE_TOKENS = 256;
/** Left for a model's own tokens, and a prefix. */
const SPARE_TOKENS = 8;
/** No token of our guess is longer. */
const CHARS_A_TOKEN = 8;

/** What an entry's words are searched in, and a reranker reads. */
export const fullTextOf = ({ heading, text = "" }: Item) => (heading ? `${heading}\n\n${text}` : text);

/** What is embedded for an entry: its start, and then each passage that an embedder of this window would not reach. */
export function passagesOf(item: Item, maxTokens: number | undefined): string[] {
  const whole = fullTextOf(item);
  if (!maxTokens || whole.length <= maxTokens - SPARE_TOKENS) return [whole];

  const window = Math.max(maxTokens - SPARE_TOKENS, SPARE_TOKENS);
  const heading = item.heading ? `${startOf(item.heading, window / 4)}\n\n` : "";
  const later = Math.min(PASSAGE_TOKENS, heading ? Math.floor(window * 0.7) : window);
  const sizeAt = (from: number) => {
    const tokens = from ? later : window;
    return startOf(whole.slice(from, from + tokens * CHARS_A_TOKEN), tokens).length;
  };
  const [, ...rest] = cutProse(whole, { from: 0, to: whole.length }, sizeAt);
  const passages = rest.map(({ from, to }) => whole.slice(from, to).trim()).filter(Boolean);
  // The embedder cuts the first by itself, and reads as much of it as it can.
  return [whole, ...passages.map((passage) => heading + passage)];
}
