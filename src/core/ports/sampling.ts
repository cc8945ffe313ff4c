import { invalidArgument } from "../errors.js";

/**
 * How a model chooses each token. The default of each is the provider's own, and a provider that lacks one
 * refuses it.
 */
export interface Sampling {
  /** How random the replies are, where 0 is the least. */
  temperature?: number;
  /** Chooses among the likeliest tokens whose probabilities add up to this, from 0 to 1. */
  topP?: number;
  /** Chooses among this many of the likeliest tokens. */
  topK?: number;
  /** A whole number that makes the random choices repeatable. */
  seed?: number;
  /** Lowers the chance of each token that the reply already has, from -2 to 2. 0 does nothing. */
  presencePenalty?: number;
  /** The same, for each time that the reply has it. */
  frequencyPenalty?: number;
  /** Divides the score of each token that came lately. 1 does nothing. */
  repeatPenalty?: number;
}

const RANGES: Record<keyof Sampling, [least: number, most: number, isWhole?: true]> = {
  temperature: [0, 100],
  topP: [0, 1],
  topK: [1, 1_000_000, true],
  seed: [0, Number.MAX_SAFE_INTEGER, true],
  presencePenalty: [-2, 2],
  frequencyPenalty: [-2, 2],
  repeatPenalty: [0.01, 100],
};

export const SAMPLING = /* @__PURE__ */ Object.keys(RANGES) as (keyof Sampling)[];

/** The sampling settings that `options` has, without its other members. */
export const samplingOf = (options: Sampling): Sampling =>
  Object.fromEntries(
    SAMPLING.flatMap((name) => (options[name] === undefined ? [] : [[name, options[name]]])),
  );

export function checkSampling(options: Sampling): void {
  for (const [name, value] of Object.entries(samplingOf(options))) {
    const [least, most, isWhole] = RANGES[name as keyof Sampling];
    if (!(isWhole ? Number.isInteger : Number.isFinite)(value) || value < least || value > most)
      throw invalidArgument(`${name} must be a ${isWhole ? "whole " : ""}number from ${least} to ${most}.`);
  }
}
