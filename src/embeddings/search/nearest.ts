import { BLOCK_ROWS, SEGMENT_ROWS } from "./layout.js";
import { pickPlanes, writeQuery } from "./query.js";
import type { Vectors } from "./vectors.js";

/** Up to here, scoring every row is about as quick as choosing some, and it misses none. */
const SCORE_ALL = { rows: 4096, dimensions: 32 };
const FIRST_ROUND = { rows: 32, perResult: 4 };
/** A search ends when a round is expected to bring less than this share of the results. */
const TOLERANCE = 0.02;

export interface Scored {
  row: number;
  score: number;
}

/**
 * The `k` accepted rows that are nearest to `vector`, the nearest first. Rows are scored in the order of
 * their counts, in rounds that each double the total, until a round shows that the next would bring
 * nothing. So an easy query scores a hundred rows, and a hard one as many as it takes.
 */
export function nearest(
  vectors: Vectors,
  vector: ArrayLike<number>,
  k: number,
  accepts?: (row: number) => boolean,
): Scored[] {
  vectors.prepare();
  const toCosine = writeQuery(vectors, vector);
  const { shape, rows, kernel, layout, views } = vectors;
  const { shared, segment } = layout;
  const ranking = new Ranking(vectors, k, accepts);

  if (shape.exact || rows <= SCORE_ALL.rows || shape.dimensions <= SCORE_ALL.dimensions) {
    for (let first = 0; first < rows; first += SEGMENT_ROWS) {
      let count = 0;
      for (let row = first; row < Math.min(first + SEGMENT_ROWS, rows); row++) {
        if (vectors.isLive(row)) views.words[shared.rows / 4 + count++] = row;
      }
      ranking.score(count);
    }
    return ranking.best(toCosine);
  }

  const half = pickPlanes(vectors);
  const segments: { first: number; start: number; highest: number }[] = [];
  for (let first = 0; first < rows; first += SEGMENT_ROWS) {
    const start = layout.startOf(first);
    const blocks = Math.ceil(Math.min(rows - first, SEGMENT_ROWS) / BLOCK_ROWS);
    const highest = kernel.count(
      start + segment.planes,
      blocks,
      shared.picks,
      half,
      start + segment.live,
      start + segment.counts,
      start + segment.highs,
    );
    segments.push({ first, start, highest });
  }

  for (let level = Math.max(...segments.map(({ highest }) => highest)); level >= 127 - half; level--) {
    let end = shared.rows;
    for (const { first, start, highest } of segments) {
      if (highest >= level)
        end = kernel.collect(
          level,
          start + segment.live,
          start + segment.counts,
          start + segment.highs,
          first,
          end,
        );
      if (end - shared.rows < SEGMENT_ROWS * 4) continue;
      ranking.score((end - shared.rows) / 4);
      end = shared.rows;
    }
    ranking.score((end - shared.rows) / 4);
    if (ranking.isSettled()) break;
  }
  return ranking.best(toCosine);
}

/** The cosine of each of these rows with `vector`, the nearest first. */
export function cosinesOf(vectors: Vectors, vector: ArrayLike<number>, rows: readonly number[]): Scored[] {
  vectors.prepare();
  const toCosine = writeQuery(vectors, vector);
  const ranking = new Ranking(vectors, rows.length, undefined);
  for (let first = 0; first < rows.length; first += SEGMENT_ROWS) {
    const some = rows.slice(first, first + SEGMENT_ROWS);
    vectors.views.words.set(some, vectors.layout.shared.rows / 4);
    ranking.score(some.length);
  }
  return ranking.best(toCosine);
}

/** The best rows so far, and what the current round has seen. */
class Ranking {
  #kept: (Scored & { round: number })[] = [];
  /** What a row must beat to be kept. */
  #bar = Number.NEGATIVE_INFINITY;
  #round = { number: 0, count: 0, sum: 0, squares: 0 };
  #scoredBefore = 0;

  constructor(
    private readonly vectors: Vectors,
    private readonly k: number,
    private readonly accepts?: (row: number) => boolean,
  ) {}

  /** Scores the first `listed` rows of the kernel's list. */
  score(listed: number): void {
    const { kernel, layout, views, shape } = this.vectors;
    const { words, floats } = views;
    const { rows, places, scores, query } = layout.shared;
    let count = 0;
    for (let index = 0; index < listed; index++) {
      const row = words[rows / 4 + index] as number;
      if (this.accepts?.(row) === false) continue;
      words[rows / 4 + count] = row;
      words[places / 4 + 2 * count] = layout.valuesOf(row);
      words[places / 4 + 2 * count++ + 1] = layout.scaleOf(row);
    }
    if (count) kernel.score(places, count, layout.rowBytes, shape.exact, query, scores);

    const round = this.#round;
    round.count += count;
    for (let index = 0; index < count; index++) {
      const score = floats[scores / 4 + index] as number;
      round.sum += score;
      round.squares += score * score;
      if (score <= this.#bar) continue;
      if (
        this.#kept.push({ row: words[rows / 4 + index] as number, score, round: round.number }) >=
        2 * this.k
      )
        this.#trim();
    }
  }

  /** Ends the round if it is large enough, and says whether another is needless. */
  isSettled(): boolean {
    const { number, count, sum, squares } = this.#round;
    if (count < (this.#scoredBefore || FIRST_ROUND.rows + FIRST_ROUND.perResult * this.k)) return false;
    this.#scoredBefore += count;
    this.#round = { number: number + 1, count: 0, sum: 0, squares: 0 };
    this.#trim();

    // A round can bring nothing by chance, so its scores are also taken as a sample of a normal distribution.
    const mean = sum / count;
    const distance = (this.#bar - mean) / Math.sqrt(Math.max(squares / count - mean * mean, 1e-12));
    const expected = distance > 0 ? (count * Math.exp(-0.717 * distance - 0.416 * distance ** 2)) / 2 : count;
    const brought = this.#kept.filter(({ round }) => round === number).length;
    return Math.max(expected, brought) < this.k * TOLERANCE;
  }

  best(toCosine: number): Scored[] {
    this.#trim();
    return this.#kept.map(({ row, score }) => ({ row, score: Math.max(-1, Math.min(score * toCosine, 1)) }));
  }

  #trim(): void {
    this.#kept = this.#kept.sort((a, b) => b.score - a.score || a.row - b.row).slice(0, this.k);
    this.#bar = this.#kept[this.k - 1]?.score ?? this.#bar;
  }
}
