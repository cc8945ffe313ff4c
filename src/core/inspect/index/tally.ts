// The sums that all figures are made of.
import type { ModelReply } from "../../ports/model.js";

/** The upper ends, in milliseconds, of the histogram of the time to first token. */
export const FIRST_TOKEN_BOUNDS = [100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000] as const;

type Sum =
  | "turns"
  | "failedRuns"
  | "modelCalls"
  | "modelErrors"
  | "toolCalls"
  | "toolErrors"
  | "toolMs"
  | "inputTokens"
  | "outputTokens"
  | "cachedTokens"
  /** The input tokens of the calls whose server said how many it had cached. */
  | "reportedTokens"
  | "cost"
  | "timedCalls"
  | "firstTokenMs"
  /** The calls whose first token came within this bound, and not within the one before. */
  | `within${(typeof FIRST_TOKEN_BOUNDS)[number]}`;

/** A sum that is absent had nothing to add. */
export type Tally = { [Name in Sum]?: number };

/** An imported thread may hold anything where a number belongs, and one NaN would spoil a sum for good. */
export function addTo(tally: Tally, more: Tally, factor = 1): Tally {
  for (const [name, value] of Object.entries(more) as [Sum, number][])
    if (Number.isFinite(value) && value >= 0 && value <= Number.MAX_SAFE_INTEGER)
      tally[name] = (tally[name] ?? 0) + factor * value;
  return tally;
}

export function tallyOfReply({ usage, firstTokenMs }: ModelReply & { firstTokenMs?: number }): Tally {
  const { inputTokens, outputTokens, cachedTokens, cost } = usage;
  const bound = FIRST_TOKEN_BOUNDS.find((own) => (firstTokenMs ?? Infinity) <= own);
  return {
    ...{ modelCalls: 1, inputTokens, outputTokens, cachedTokens, cost },
    ...(cachedTokens !== undefined && { reportedTokens: inputTokens }),
    ...(firstTokenMs !== undefined && { timedCalls: 1, firstTokenMs }),
    ...(bound && { [`within${bound}`]: 1 }),
  };
}

/** What was done in some span of time. A figure that nothing reported is absent. */
export interface Figures {
  turns: number;
  modelCalls: number;
  toolCalls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** In US dollars, for the models that have a price. */
  cost?: number;
  /** The mean time to first token. */
  firstTokenMs?: number;
  /** The mean time of a tool call. */
  toolMs?: number;
  /** The share of input tokens that came from the cache, from 0 to 1. */
  cacheHitRate?: number;
  /** Tries at a model that failed, also if a later one succeeded. */
  modelErrors: number;
  toolErrors: number;
  failedRuns: number;
}

export function figuresOf(tally: Tally): Figures {
  const sum = (name: Sum) => tally[name] ?? 0;
  const ratio = (name: Sum, count: Sum) => (sum(count) ? sum(name) / sum(count) : undefined);
  return {
    turns: sum("turns"),
    modelCalls: sum("modelCalls"),
    toolCalls: sum("toolCalls"),
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cachedTokens: sum("cachedTokens"),
    cost: tally.cost === undefined ? undefined : Math.max(0, Number(tally.cost.toFixed(9))),
    firstTokenMs: ratio("firstTokenMs", "timedCalls"),
    toolMs: ratio("toolMs", "toolCalls"),
    cacheHitRate: ratio("cachedTokens", "reportedTokens"),
    modelErrors: sum("modelErrors"),
    toolErrors: sum("toolErrors"),
    failedRuns: sum("failedRuns"),
  };
}
