import { ulid } from "ulid";
import { attempt, costOf, nameOf } from "../agent/attempt.js";
import { sleep, withTimeLimit } from "../async.js";
import { type ErrorCode, VictorError } from "../errors.js";
import type { Model, ModelCall, ModelReply, ModelRequest } from "../ports/model.js";
import { wrapModel } from "../ports/model.js";
import { priceOf } from "../routing/fallback.js";
import { every, stopwatch } from "../time.js";
import { type Account, type Amounts, balanceOf, NOTHING, settled, withHold } from "./account.js";
import type { Ledger } from "./ledger.js";
import { type CallEstimate, type Granted, offerFor } from "./reservation.js";

const POLL_MS = 100;
const LONGEST_POLL_MS = 5000;
const CALLS_A_POLL = 25;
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
    const wanted: CallEstimate = {
      inputTokens: inputTokensOf(request),
      outputTokens: request.maxOutputTokens ?? terms.maxOutputTokens,
      ms: terms.maxCallMs,
      price,
    };
    const first = await reserve(ledger, wanted, terms, call.signal, "wait");
    const { estimate, amounts } = first;
    const elapsed = stopwatch();
    const reservations = [first];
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
        const more = await reserve(ledger, { ...estimate, ms: 0 }, terms, call.signal, "refuse");
        reservations.push(more);
        if (more.estimate.outputTokens < estimate.outputTokens)
          throw new Exceeded(terms.limits.cost === undefined ? "tokens" : "cost", ledger);
      },
    };

    const endRenewals = keepRenewing(ledger, reservations);
    let usedBy: (reservation: Reservation) => Amounts = (reservation) => reservation.amounts;
    try {
      const limited =
        terms.limits.tokens === undefined && terms.limits.cost === undefined
          ? request
          : { ...request, maxOutputTokens: estimate.outputTokens };
      const reply = await withTimeLimit(
        amounts.ms || Infinity,
        () => new Exceeded("ms", ledger),
        call.signal,
        (signal) => attempt(model, limited, { ...watched, signal }),
      );
      // What a try that was withdrawn took is unknown, so all that was held for it counts.
      usedBy = (reservation) =>
        reservation === first ? amountsOf(reply, amounts, estimate) : reservation.amounts;
      return reply;
    } catch (error) {
      const maybeBilled =
        hasStreamed ||
        call.signal.aborted ||
        error instanceof Exceeded ||
        MAYBE_BILLED.includes((error as VictorError).code);
      if (!maybeBilled) usedBy = () => ({ ...NOTHING, calls: 1 });
      throw error;
    } finally {
      endRenewals();
      const ms = elapsed();
      const settle = (account: Account, reservation: Reservation) =>
        settled(account, reservation.id, { ...usedBy(reservation), ms: reservation === first ? ms : 0 });
      // The reply is paid for, so it is kept. A hold that is left lapses, and then counts in full.
      await ledger.update((account) => reservations.reduce(settle, account)).catch(() => {});
    }
  });
}

interface Reservation extends Granted {
  /** Of its hold. */
  id: string;
}

/** While calls under way hold what is left, it is worth it to `wait`, since most give much of it back. */
async function reserve(
  ledger: Ledger,
  wanted: CallEstimate,
  { limits }: Terms,
  signal: AbortSignal,
  ifHeld: "wait" | "refuse",
): Promise<Reservation> {
  const id = ulid();
  const isLive = ifHeld === "wait" ? ledger.isLive : () => false;
  const offerOf = (account: Account) => offerFor(wanted, limits, balanceOf(account, isLive));
  for (; ; await waitToAskAgain(signal)) {
    let offer = offerOf(await ledger.read());
    if ("estimate" in offer && offer.isFree) {
      await ledger.update((stored) => {
        const account = settled(stored, id, NOTHING); // in case this write is a repeat
        offer = offerOf(account);
        return "estimate" in offer && offer.isFree
          ? withHold(account, id, { amounts: offer.amounts, at: ledger.stamp() })
          : account;
      });
    }
    if ("lacking" in offer) throw new Exceeded(offer.lacking, ledger);
    if (offer.isFree) return { ...offer, id };
  }
}

let waitingCalls = 0;

/** The more calls wait, the less often each asks, so that together they ask a store at a steady rate. */
async function waitToAskAgain(signal: AbortSignal): Promise<void> {
  const crowding = Math.max(1, ++waitingCalls / CALLS_A_POLL);
  try {
    await sleep(Math.min(POLL_MS * crowding, LONGEST_POLL_MS) * (0.5 + Math.random()), signal);
  } finally {
    waitingCalls--;
  }
}

/** Tells other calls that these are still under way. Returns a function that ends that. */
function keepRenewing(ledger: Ledger, reservations: readonly Reservation[]): () => void {
  if (!ledger.renewMs) return () => {};
  const renew = (account: Account, { id, amounts }: Reservation) =>
    account.holds[id] ? withHold(account, id, { amounts, at: ledger.stamp() }) : account;
  return every(ledger.renewMs, () => {
    ledger.update((account) => reservations.reduce(renew, account)).catch(() => {});
  });
}

/** A server that reports no usage is taken to have used all that was reserved. */
function amountsOf({ usage, model }: ModelReply, reserved: Amounts, { price }: CallEstimate): Amounts {
  const tokens = usage.inputTokens + usage.outputTokens;
  if (model?.startsWith("cache:")) return NOTHING;
  return tokens
    ? { tokens, cost: usage.cost ?? (price ? costOf(usage, price) : 0), calls: 1, ms: 0 }
    : reserved;
}
