/** A mean, with the confidence interval from `low` to `high`. */
export interface Estimate {
  mean: number;
  low: number;
  high: number;
  /** How many values the mean was taken over. */
  count: number;
}

export const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);
export const mean = (values: readonly number[]) => sum(values) / values.length;

/** Past this, Student's t is the normal distribution to five places, and its series grows long. */
const MOST_DEGREES = 200_000;

/** The chance that Student's t lies within ±√degrees·tan(angle), by its finite series for whole degrees. */
function centralChance(angle: number, degrees: number): number {
  const [isOdd, cos] = [degrees % 2, Math.cos(angle)];
  let [term, series] = [isOdd ? cos : 1, 0];
  for (let power = isOdd; power <= degrees - 2; power += 2) {
    series += term;
    term *= (cos * cos * (power + 1)) / (power + 2);
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}

function criticalT(confidence: number, degrees = MOST_DEGREES): number {
  const bounded = Math.min(degrees, MOST_DEGREES);
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 45; step++) {
    const middle = (low + high) / 2;
    if (centralChance(middle, bounded) < confidence) low = middle;
    else high = middle;
  }
  return Math.sqrt(bounded) * Math.tan(low);
}

/**
 * Returns the mean of the values with Student's two-sided confidence interval, by default at 95%. For a
 * single value the interval is unbounded.
 */
export function meanInterval(values: readonly number[], confidence = 0.95): Estimate {
  const [count, centre] = [values.length, mean(values)];
  const variance = sum(values.map((value) => (value - centre) ** 2)) / (count - 1);
  const margin = count < 2 ? Infinity : criticalT(confidence, count - 1) * Math.sqrt(variance / count);
  return { mean: centre, low: centre - margin, high: centre + margin, count };
}

/**
 * Returns the mean of scores from 0 to 1 with its confidence interval, by default at 95%. If each score is 0
 * or 1 it uses Wilson's interval, which also holds near those ends.
 */
export function scoreInterval(scores: readonly number[], confidence = 0.95): Estimate {
  const [count, share] = [scores.length, mean(scores)];
  const bounded = (estimate: Estimate) => ({
    ...estimate,
    low: Math.max(estimate.low, 0),
    high: Math.min(estimate.high, 1),
  });
  if (!scores.every((score) => score === 0 || score === 1)) return bounded(meanInterval(scores, confidence));
  const spread = criticalT(confidence) ** 2 / count;
  const centre = (share + spread / 2) / (1 + spread);
  const margin = Math.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread);
  return bounded({ mean: share, low: centre - margin, high: centre + margin, count });
}
