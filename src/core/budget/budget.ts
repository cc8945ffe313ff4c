import { ulid } from "ulid";
import { nameOf } from "../agent/attempt.js";
import type { Middleware, TurnContext } from "../agent/middleware.js";
import type { MaybePromise } from "../async.js";
import { checkCounts, invalidArgument } from "../errors.js";
import { journalOf } from "../journal/access.js";
import type { RunContext } from "../journal/context.js";
import { getOwn } from "../json.js";
import { checkOptions } from "../options.js";
import type { Model, ModelRequest } from "../ports/model.js";
import { type Store, sharedRecordsOf } from "../ports/store.js";
import { stopwatch } from "../time.js";
import { type Amounts, balanceOf, MEASURES, NOTHING, withHold } from "./account.js";
import { DEFAULT_STALE_MS, keyLedger, type Ledger, runLedger } from "./ledger.js";
import { Exceeded, metered, type Terms } from "./metered.js";
import { mostInputTokens, mostTokensOf } from "./reservation.js";

/** How much of a UTC timestamp names each. */
const PERIODS = { hour: 13, day: 10, month: 7 };

/**
 * The limits of a `budget()`, and whom they apply to. Give at least one of `tokens`, `cost` (in US dollars),
 * `calls` (to a model) and `ms`.
 */
export interface BudgetOptions<Context = unknown, Metadata = unknown> extends Partial<Amounts> {
  /**
   * Whose budget it is, such as a customer's id. All runs on the store that have the same key share the
   * limits. With no key, each run has the limits to itself.
   */
  key?: string | ((ctx: RunContext<Context, Metadata>) => MaybePromise<string>);
  /** How often a key's budget starts anew, in UTC. By default it never does. */
  per?: keyof typeof PERIODS;
  /**
   * Budgets with the same name count together. Without a `key`, that lets the agents of one graph or workflow
   * run share the limits.
   */
  name?: string;
  /**
   * What happens at a limit. `stop`, the default, stops the run. `ask` pauses it to ask a person whether to
   * allow as much again. Give a cheaper model to go on with that.
   */
  atLimit?: "stop" | "ask" | Model;
  /** The most tokens in one reply, if the agent sets no limit itself. The default is 4,096. */
  maxOutputTokens?: number;
  /** With a limit on `ms`, the longest that one model call may take. The default is five minutes. */
  maxCallMs?: number;
  /**
   * How long after a crash the calls that were under way are taken to be over. What they had reserved then
   * counts as spent. The default is 30 seconds.
   */
  staleMs?: number;
}

/** The middleware that `budget()` returns. It can also report what a key has used. */
export interface Budget<Context = unknown, Metadata = unknown> extends Middleware<Context, Metadata> {
  /**
   * Returns what a key has `spent` in the current period, and what is `held` for calls that are under way.
   */
  accountOf(store: Store, key: string): Promise<{ spent: Amounts; held: Amounts }>;
}

/**
 * Middleware that puts hard limits on the tokens, money, model calls or time that an agent and its subagents
 * may use. Put it last in `use`, so that it sees each request as it goes out.
 *
 * @example
 * ```ts
 * import { Agent, budget } from "victor-edge";
 * import { ollama } from "victor-edge/providers";
 *
 * const agent = new Agent({ model: ollama("qwen3:4b"), use: [budget({ tokens: 50_000, calls: 20 })] });
 * const { status, reason } = await agent.run("Plan my week."); // at a limit: "stopped" and "budget"
 * ```
 */
export function budget<Context = unknown, Metadata = unknown>(
  options: BudgetOptions<Context, Metadata>,
): Budget<Context, Metadata> {
  checkOptions("budget()", options, [
    ...MEASURES,
    "key",
    "per",
    "name",
    "atLimit",
    "maxOutputTokens",
    "maxCallMs",
    "staleMs",
  ]);
  const { key, per, name, atLimit = "stop", staleMs = DEFAULT_STALE_MS } = options;
  checkCounts(1, { staleMs });
  // An undefined key is a variable that was not set, and would give each run the whole budget.
  if ("key" in options && key === undefined)
    throw invalidArgument("A budget's key is undefined. Give one, or leave it out.");
  const terms = termsOf(options);
  const periodNow = () => per && new Date().toISOString().slice(0, PERIODS[per]);
  const ledgerFor = (store: Store, owner: string) =>
    keyLedger(sharedRecordsOf(store), JSON.stringify([name, per, owner]), periodNow(), staleMs);

  async function ledgerOf(turn: TurnContext<Context, Metadata>): Promise<Ledger> {
    if (key === undefined) return runLedger(turn, name ?? `${turn.topPath} ${JSON.stringify(terms.limits)}`);
    const owner = typeof key === "string" ? key : await key(turn);
    if (typeof owner !== "string" || !owner)
      throw invalidArgument("A budget's key must be text. Without one, customers would share a budget.");
    return ledgerFor(journalOf(turn).store, owner);
  }

  /** Returns if a person allows more. Otherwise the run ends here. */
  async function askOrStop(turn: TurnContext, ledger: Ledger, lacking: keyof Amounts): Promise<void> {
    const { spent, grants } = await balanceIn(ledger);
    const answer =
      atLimit === "ask" && (await turn.interrupt({ budget: lacking, limits: terms.limits, spent }));
    if (answer !== true && (answer as { approved?: unknown } | null)?.approved !== true) turn.stop("budget");
    await ledger.update((account) => ({ ...account, grants: Math.max(account.grants, grants + 1) }));
  }

  return {
    inherit: true,
    async model(request, turn, next) {
      const ledger = await ledgerOf(turn);
      const [state, lastKey] = [turn.state("conversation"), `victor.counted:${turn.path}`];
      const last = await state.get<Counted>(lastKey);
      for (let model = turn.model; ; ) {
        try {
          const reply = await next(
            request,
            metered(model, ledger, terms, (sent) => inputBound(sent, model, last)),
          );
          const { inputTokens: tokens } = reply.usage;
          if (tokens)
            await state.set(lastKey, {
              model: reply.model,
              bound: mostInputTokens(request),
              tokens,
              messages: request.messages.length,
            });
          return reply;
        } catch (error) {
          if (!(error instanceof Exceeded) || error.ledger !== ledger) throw error;
          if (typeof atLimit === "object" && model !== atLimit) model = atLimit;
          else await askOrStop(turn, ledger, error.lacking);
        }
      }
    },

    async tool(call, turn, next) {
      const { ms: limit } = terms.limits;
      if (limit === undefined) return next(call);
      const ledger = await ledgerOf(turn);
      const { spent, grants } = await balanceIn(ledger);
      if (spent.ms >= limit * (1 + grants)) await askOrStop(turn, ledger, "ms");
      const elapsed = stopwatch();
      const outcome = await next(call);
      // The time of a subagent is counted by its own calls.
      if (
        journalOf(turn)
          .entries()
          .some(({ type }) => type === "agent.reply")
      )
        return outcome;
      // A hold that has lapsed counts as spent, and writing it twice changes nothing.
      const [id, hold] = [ulid(), { amounts: { ...NOTHING, ms: elapsed() }, at: -1 }];
      // The call has run, so its result must stand. The next model call meets the store's failure.
      await ledger.update((account) => withHold(account, id, hold)).catch(() => {});
      return outcome;
    },

    async accountOf(store, owner) {
      const { spent, held } = await balanceIn(ledgerFor(store, owner));
      return { spent, held };
    },
  };
}

const balanceIn = async (ledger: Ledger) => balanceOf(await ledger.read(), ledger.isLive);

/** What the model counted in the previous request, and our bound on that. */
interface Counted {
  model: string;
  tokens: number;
  bound: number;
  messages: number;
}

/** The part of a request that the same model has counted before needs no bound. */
function inputBound(request: ModelRequest, model: Model, last: Counted | undefined): number {
  const whole = mostInputTokens(request);
  const added = mostTokensOf(request.messages.slice(last?.messages));
  return last?.model === nameOf(model) && whole - added === last.bound
    ? Math.min(last.tokens + added, whole)
    : whole;
}

function termsOf(options: BudgetOptions<never, never>): Terms {
  const { key, per, atLimit = "stop", maxOutputTokens = 4096, maxCallMs = 300_000 } = options;
  const given = MEASURES.flatMap((measure) =>
    options[measure] === undefined ? [] : [[measure, options[measure]] as const],
  );
  if (
    !given.length ||
    given.some(([, limit]) => !(typeof limit === "number" && limit >= 0 && limit < Infinity))
  ) {
    throw invalidArgument(
      `A budget needs at least one of ${MEASURES.join(", ")}, each a number of 0 or more.`,
    );
  }
  if (per !== undefined && (!getOwn(PERIODS, per) || key === undefined))
    throw invalidArgument('`per` is "hour", "day" or "month", and needs a `key`.');
  if (atLimit !== "stop" && atLimit !== "ask" && !atLimit?.generate)
    throw invalidArgument('atLimit is "stop", "ask" or a model.');
  checkCounts(1, { maxOutputTokens, maxCallMs });
  return { limits: Object.fromEntries(given), maxOutputTokens, maxCallMs };
}
