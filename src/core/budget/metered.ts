import { attempt, costOf, nameOf } from "../agent/attempt.js";
import { sleep, withAbort } from "../async.js";
import { type ErrorCode, VictorError } from "../errors.js";
import type { Model, ModelCall, ModelReply, ModelRequest } from "../ports/model.js";
import { priceOf } from "../routing/fallback.js";
import { wrapModel } from "../routing/wrap-model.js";
import { type Account, type Amounts, type Ledger, NOTHING, plus } from "./ledger.js";
import { type Granted, offerFor, type Wish } from "./reservation.js";

const POLL_MS = 100;
/** After these, the vendor may have done the work although nothing came of it. */
const MAYBE_BILLED: readonly ErrorCode[] = [
  "timeout",
  "incomplete_reply",
  "empty_reply",
  "stream_error",
  "content_filtered",
  "model_refused",
];

export interface Terms {
  limits: Partial<Amounts>;
  maxOutputTokens: number;
  maxCallMs: number;
  staleMs: number;
}

/** Names the measure in which a budget has run out. */
export class Exceeded extends VictorError {
  constructor(
    readonly lacking: keyof Amounts,
    readonly ledger: Ledger,
  ) {
    super("budget_exceeded", `The budget has no ${lacking} left.`);
  }
}

/** `model`, with each try reserved in the ledger before it starts, and settled when it ends. */
export function metered(
  model: Model,
  ledger: Ledger,
  terms: Terms,
  inputTokensOf: (request: ModelRequest) => number,
): Model {
  const price = priceOf(model);
  if (!price && terms.limits.cost !== undefined) {
    throw new VictorError(
      "price_unknown",
      `A budget of money needs the price of ${nameOf(model)}. Give it \`price\`, or wrap it in priced().`,
    );
  }

  return wrapModel(model, async (request, call) => {
    const wanted: Wish = {
      inputTokens: inputTokensOf(request),
      outputTokens: request.maxOutputTokens ?? terms.maxOutputTokens,
      ms: terms.maxCallMs,
      price,
    };
    const { wish, amounts } = await reserve(ledger, wanted, terms, call.signal);
    const startedAt = Date.now();
    let holding = amounts;
    let hasStreamed = false;
    const watched: Omit<ModelCall, "signal"> = {
      ...call,
      onDelta(type, text) {
        hasStreamed = true;
        call.onDelta(type, text);
      },
      // A wrapper within is about to ask again, for as much as the first time.
      async retry(error, delayMs) {
        await call.retry(error, delayMs);
        // It cannot wait, since it holds room itself.
        const more = await reserve(ledger, { ...wish, ms: 0 }, { ...terms, staleMs: 0 }, call.signal);
        holding = plus(holding, more.amounts);
        if (more.wish.outputTokens < wish.outputTokens)
          throw new Exceeded(terms.limits.cost === undefined ? "tokens" : "cost", ledger);
      },
    };

    const stillHolding = () =>
      ledger.update((account) => ({ ...account, heldAt: Date.now() })).catch(() => {});
    const heartbeat = setInterval(stillHolding, terms.staleMs / 3);
    let used = NOTHING;
    try {
      const limited =
        terms.limits.tokens === undefined && terms.limits.cost === undefined
          ? request
          : { ...request, maxOutputTokens: wish.outputTokens };
      const reply = await within(amounts.ms, ledger, call.signal, (signal) =>
        attempt(model, limited, { ...watched, signal }),
      );
      // What a try that was withdrawn took is unknown, so all that was held for it counts.
      used = plus(plus(holding, amounts, -1), amountsOf(reply, amounts, wish));
      return reply;
    } catch (error) {
      const maybeBilled =
        hasStreamed ||
        call.signal.aborted ||
        error instanceof Exceeded ||
        MAYBE_BILLED.includes((error as VictorError).code);
      used = maybeBilled ? holding : { ...NOTHING, calls: 1 };
      throw error;
    } finally {
      clearInterval(heartbeat);
      const ms = Date.now() - startedAt;
      await ledger.update((account) => ({
        ...account,
        spent: plus(account.spent, { ...used, ms }),
        held: plus(account.held, holding, -1),
      }));
    }
  });
}

/** Waits while calls under way hold what is left, since most give much of it back. */
async function reserve(
  ledger: Ledger,
  wanted: Wish,
  { limits, staleMs }: Terms,
  signal: AbortSignal,
): Promise<Granted> {
  const offerOf = (account: Account) => {
    const { spent, held, heldAt } = account;
    return offerFor(
      wanted,
      limits,
      Date.now() - heldAt < staleMs ? account : { ...account, spent: plus(spent, held), held: NOTHING },
    );
  };
  for (; ; await sleep(POLL_MS * (0.5 + Math.random()), signal)) {
    let offer = offerOf(await ledger.read());
    if ("wish" in offer && offer.isFree) {
      await ledger.update((account) => {
        offer = offerOf(account);
        return "wish" in offer && offer.isFree
          ? { ...account, held: plus(account.held, offer.amounts), heldAt: Date.now() }
          : account;
      });
    }
    if ("lacking" in offer) throw new Exceeded(offer.lacking, ledger);
    if (offer.isFree) return offer;
  }
}

/** With no `ms`, there is no limit. */
function within<T>(
  ms: number,
  ledger: Ledger,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withAbort([signal], (controller) => {
    const timer = ms ? setTimeout(() => controller.abort(new Exceeded("ms", ledger)), ms) : undefined;
    return work(controller.signal).finally(() => clearTimeout(timer));
  });
}

/** A server that reports no usage is taken to have used all that was reserved. */
function amountsOf({ usage, model }: ModelReply, reserved: Amounts, { price }: Wish): Amounts {
  const tokens = usage.inputTokens + usage.outputTokens;
  if (model?.startsWith("cache:")) return NOTHING;
  return tokens
    ? { tokens, cost: usage.cost ?? (price ? costOf(usage, price) : 0), calls: 1, ms: 0 }
    : reserved;
}
