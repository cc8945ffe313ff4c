import { attempt, nameOf } from "../agent/attempt.js";
import { checkCounts, type ErrorCode, VictorError } from "../errors.js";
import { checkOptions } from "../options.js";
import type { Model } from "../ports/model.js";
import { wrapModel } from "../ports/model.js";
import { stopwatch } from "../time.js";

/** With what may be retried, these say that the service is unwell, and not that one request was wrong. */
const AILMENTS: readonly ErrorCode[] = ["quota_exhausted", "unauthorized"];

/** Says when `circuitBreaker()` stops calling a failing model, and for how long. */
export interface CircuitBreakerOptions {
  /** After how many failures in a row the model is no longer called. The default is 5. */
  failures?: number;
  /** How long requests are then refused, before one may try the model again. The default is 30 seconds. */
  restMs?: number;
}

/**
 * Wraps a model so that, while it keeps failing, requests fail at once with `circuit_open`. A `fallback()`
 * then need not wait for it each time.
 */
export function circuitBreaker(model: Model, options: CircuitBreakerOptions = {}): Model {
  checkOptions("circuitBreaker()", options, ["failures", "restMs"]);
  const { failures: limit = 5, restMs = 30_000 } = options;
  checkCounts(1, { failures: limit, restMs });
  let failures = 0;
  let rested = () => 0;
  return wrapModel(model, async (request, call) => {
    if (failures >= limit) {
      const retryAfterMs = restMs - rested();
      if (retryAfterMs > 0) {
        throw new VictorError(
          "circuit_open",
          `${nameOf(model)} failed ${failures} times in a row, and rests for ${Math.ceil(retryAfterMs / 1000)} s more.`,
          { retryAfterMs },
        );
      }
      rested = stopwatch(); // the others wait for what this one finds
    }
    try {
      const reply = await attempt(model, request, call);
      failures = 0;
      return reply;
    } catch (error) {
      const { retryable, code } = error as VictorError;
      if (!call.signal.aborted && (retryable || AILMENTS.includes(code)) && ++failures >= limit)
        rested = stopwatch();
      throw error;
    }
  });
}
