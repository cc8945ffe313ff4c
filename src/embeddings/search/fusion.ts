// Mixes the scores of meaning and of words. The settings were chosen on half of the queries of `bench/retrieval.mjs`.
import type { Match, Matches } from "./keywords/keywords.js";
import type { Scored } from "./nearest.js";

/** How many entries of each ranking are candidates, at least. */
export const FUSION_DEPTH = 100;
/** The share that words have in the score. It is under half, so words alone never beat the best match of meaning. */
const WORDS_SHARE = 0.45;
/** One word in common may be chance, so a text's best word counts only this much. */
const FIRST_WORD_SHARE = 0.5;
/** The best match of words gets full marks only if it has this share of the whole query. A weak one stays weak. */
const STRONG_MATCH = 0.6;
/** Cosines that are closer together than this are not stretched apart. */
const LEAST_SPREAD = 0.1;

/** Scores each candidate from 0 to 1, the best first. Those that have an id or a code of the query come before the rest. */
export function fuse(candidates: readonly Scored[], { matches, full, words }: Matches): Scored[] {
  // Each embedder has its own range of cosines, so meaning is measured against the other candidates.
  const cosines = candidates.map(({ score }) => score).sort((a, b) => b - a);
  const [top = 0, low = 0] = [cosines[0], cosines.slice(0, FUSION_DEPTH).at(-1)];
  const meaningOf = (cosine: number) => Math.max(0, 1 - (top - cosine) / Math.max(top - low, LEAST_SPREAD));

  const evidenceOf = ({ score, best }: Match) => (words > 1 ? score - best * (1 - FIRST_WORD_SHARE) : score);
  const strongest = matches.reduce((most, match) => Math.max(most, evidenceOf(match)), STRONG_MATCH * full);
  const byRow = new Map(matches.map((match) => [match.row, match]));
  const mostCodes = matches[0]?.codes ?? 0;

  const scored = candidates.map(({ row, score: cosine }) => {
    const match = byRow.get(row);
    const mixed =
      (1 - WORDS_SHARE) * meaningOf(cosine) + (match ? (WORDS_SHARE * evidenceOf(match)) / strongest : 0);
    return { row, cosine, score: (mixed + (match?.codes ?? 0)) / (1 + mostCodes) };
  });
  return scored.sort((a, b) => b.score - a.score || b.cosine - a.cosine || a.row - b.row);
}
