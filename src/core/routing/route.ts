import { attempt } from "../agent/attempt.js";
import { invalidArgument, type VictorError } from "../errors.js";
import { getOwn } from "../json.js";
import { checkOptions, pick } from "../options.js";
import type { Model } from "../ports/model.js";
import { wrapModel } from "../ports/model.js";
import { stopwatch } from "../time.js";
import { type CircuitBreakerOptions, circuitBreaker } from "./circuit-breaker.js";
import { type FallbackOptions, firstToAnswer, priceOf, standingFor } from "./fallback.js";

/** How much the latest call counts in what is known of a model. */
const NEWS_WEIGHT = 0.3;
/** A failure counts half after this long, so that a model which was passed over gets its chance again. */
const FORGIVEN_MS = 30_000;
const MAX_THREADS_REMEMBERED = 10_000;

/** What each profile makes of a model's time, its price, and its being remote. Each of those is from 0 to 1. */
const PROFILES = {
  balanced: { latency: 1, cost: 1, remote: 0 },
  fastest: { latency: 1, cost: 0, remote: 0 },
  cheapest: { latency: 0.01, cost: 1, remote: 0 },
  "local-first": { latency: 0.25, cost: 0.25, remote: 1 },
};

/** Says what `route()` prefers in a model, and how it treats one that fails. */
export interface RouteOptions extends FallbackOptions, CircuitBreakerOptions {
  /** What counts in the choice: speed, price, both, or staying on this machine. The default is `balanced`. */
  profile?: keyof typeof PROFILES;
}

interface Candidate {
  model: Model;
  /** To the first token. A model that has not been tried counts as the fastest, and so gets tried. */
  latencyMs: number;
  failureRate: number;
  sinceFailure(): number;
}

/**
 * Makes one model of several. It sends each request to the best of them, by price and by the speed and
 * failures that it has measured, and falls back on the others. A thread stays with the model that last
 * answered it while that one works, since a move would lose its prompt cache.
 */
export function route(models: readonly Model[], options: RouteOptions = {}): Model {
  checkOptions("route()", options, ["profile", "on", "failures", "restMs"]);
  const weights = getOwn(PROFILES, options.profile ?? "balanced");
  if (!weights)
    throw invalidArgument(`profile is one of ${Object.keys(PROFILES).join(", ")}, not "${options.profile}".`);
  const lastByThread = new Map<string, Candidate>();

  const routed = standingFor("route", models, (request, call) => {
    const slowest = Math.max(...candidates.map(({ latencyMs }) => latencyMs), 1);
    const dearest = Math.max(...candidates.map(({ model }) => rateOf(model) ?? 0), Number.MIN_VALUE);
    const penaltyOf = (candidate: Candidate) => {
      const { model, latencyMs, failureRate, sinceFailure } = candidate;
      const ailing = failureRate * 0.5 ** (sinceFailure() / FORGIVEN_MS);
      // Staying makes up for time and price, but not for being remote or unwell.
      const stays = lastByThread.get(call.conversation) === candidate;
      const price = (rateOf(model) ?? 2 * dearest) / dearest;
      return (
        10 * ailing +
        weights.remote * Number(!model.local) +
        (stays ? -0.001 : (weights.latency * latencyMs) / slowest + weights.cost * price)
      );
    };
    const ranked = candidates.toSorted((a, b) => penaltyOf(a) - penaltyOf(b));
    return firstToAnswer(
      ranked.map(({ model }) => model),
      request,
      call,
      options,
    );
  });

  const candidates = models.map((model) => {
    const measured = wrapModel(model, async (request, call) => {
      const elapsed = stopwatch();
      let firstMs: number | undefined;
      const onDelta: typeof call.onDelta = (type, text) => {
        firstMs ??= elapsed();
        call.onDelta(type, text);
      };
      try {
        const reply = await attempt(model, request, { ...call, onDelta });
        const latencyMs = firstMs ?? elapsed();
        candidate.latencyMs = blend(candidate.latencyMs || latencyMs, latencyMs);
        candidate.failureRate = blend(candidate.failureRate, 0);
        lastByThread.delete(call.conversation);
        if (lastByThread.set(call.conversation, candidate).size > MAX_THREADS_REMEMBERED)
          lastByThread.delete(lastByThread.keys().next().value as string);
        return reply;
      } catch (error) {
        if ((error as VictorError).retryable && !call.signal.aborted)
          Object.assign(candidate, {
            failureRate: blend(candidate.failureRate, 1),
            sinceFailure: stopwatch(),
          });
        throw error;
      }
    });
    const candidate: Candidate = {
      model: circuitBreaker(measured, pick(options, ["failures", "restMs"])),
      latencyMs: 0,
      failureRate: 0,
      sinceFailure: () => 0,
    };
    return candidate;
  });
  return routed;
}

const blend = (known: number, news: number) => known + NEWS_WEIGHT * (news - known);

/** An agent reads about ten tokens for each that it writes. */
function rateOf(model: Model): number | undefined {
  const price = priceOf(model);
  return price && 10 * price.input + price.output;
}
