import { invalidArgument } from "../errors.js";
import { getOwn } from "../json.js";
import { checkOptions } from "../options.js";
import { type Estimate, meanInterval } from "./statistics/intervals.js";

/** A score for each case, by its id. */
export type Scores = Readonly<Record<string, number>>;

/** Says how much evidence `compare()` needs before it calls a candidate better or worse than its baseline. */
export interface OracleOptions {
  /** The fewest cases that both must have for a verdict. The default is 5. */
  minCases?: number;
  /**
   * How sure a gain must be: the level of the two-sided interval that must lie above 0. The default is 0.95.
   */
  confidence?: number;
  /** How sure a drop must be, one-sided. The default, 0.85, asks less than for a gain, since a missed regression costs more. */
  regressionConfidence?: number;
  /** A drop of no more than this is not a regression. The default is 0.02. */
  tolerance?: number;
}

/** The result of comparing a candidate's scores with a baseline's. */
export interface Judgement {
  /**
   * `accept` if the candidate is better, `reject` if it is worse, and `insufficient_data` if neither is
   * shown.
   */
  verdict: "accept" | "reject" | "insufficient_data";
  /**
   * The candidate's score less the baseline's, over the cases that both have. It is absent if there are too
   * few.
   */
  difference?: Estimate;
}

/**
 * Tests whether a candidate's scores are better or worse than a baseline's, case by case. Use cases that
 * played no part in making the candidate.
 */
export function compare(baseline: Scores, candidate: Scores, options: OracleOptions = {}): Judgement {
  checkOptions("The oracle", options, ["minCases", "confidence", "regressionConfidence", "tolerance"]);
  const { minCases = 5, confidence = 0.95, regressionConfidence = 0.85, tolerance = 0.02 } = options;
  if (![confidence, regressionConfidence].every((level) => level > 0.5 && level < 1))
    throw invalidArgument("A confidence is above 0.5 and below 1.");
  const differences = Object.entries(baseline).flatMap(([id, before]) => {
    const after = getOwn(candidate, id);
    return after === undefined ? [] : after - before;
  });
  if (!differences.every(Number.isFinite)) throw invalidArgument("Each score must be a number.");
  if (differences.length < Math.max(minCases, 2)) return { verdict: "insufficient_data" };

  const difference = meanInterval(differences, confidence);
  if (difference.low > 0) return { verdict: "accept", difference };
  const isWorse =
    difference.mean < -tolerance && meanInterval(differences, 2 * regressionConfidence - 1).high < 0;
  return { verdict: isWorse ? "reject" : "insufficient_data", difference };
}
