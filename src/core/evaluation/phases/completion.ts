import type { Middleware, TurnContext } from "../../agent/middleware.js";
import { type Effect, effectsOf } from "../../agent/tool.js";
import type { MaybePromise } from "../../async.js";
import { checkCounts, invalidArgument } from "../../errors.js";
import { journalOf } from "../../journal/access.js";
import { checkOptions } from "../../options.js";
import { callsOf, type Message, textOf } from "../../ports/message.js";
import { perceivedIn, taskOf } from "./perception.js";
import { type PlanStep, planIn } from "./planning.js";

/**
 * What a `Check` is given: the answer with which the agent wants to end its turn, and what it did to get
 * there.
 */
export interface Claim {
  /** The text of the turn's input. */
  task: string;
  answer: string;
  /** The messages of this turn, from its input on. */
  messages: readonly Message[];
  /** The effects of the tool calls that succeeded in this turn, in subagents too. */
  effects: readonly Effect[];
  /** Whether one of those calls did more than read, here or over a network. */
  hasChanged: boolean;
  /** What the input asks for, as `perception()` listed it. The list is empty without that middleware. */
  requirements: readonly string[];
  /** The steps from `planning()`. The list is empty without that middleware. */
  plan: readonly PlanStep[];
}

/**
 * Tests an agent's answer, for `completion()`. It returns `true` to pass, and otherwise `false` or a reason
 * that the model is shown.
 */
export type Check = (claim: Claim, turn: TurnContext) => MaybePromise<boolean | string>;

/**
 * Middleware that runs checks on each final answer. If one fails, the model is told why and goes back to
 * work. After `maxRetries` such tries, by default 2, the run stops with the reason `unverified`.
 */
export function completion(checks: readonly Check[], options: { maxRetries?: number } = {}): Middleware {
  checkOptions("completion()", options, ["maxRetries"]);
  const { maxRetries = 2 } = options;
  if (!Array.isArray(checks) || !checks.every((check) => typeof check === "function"))
    throw invalidArgument("completion takes a list of checks.");
  checkCounts(0, { maxRetries });
  const keyOf = (turn: TurnContext, name: string) => `victor.${name}:${turn.topPath}`;

  return {
    // So that it sees what subagents do. Their answers are not checked.
    inherit: true,

    async tool(call, turn, next) {
      const outcome = await next(call);
      const delegates = journalOf(turn)
        .entries()
        .some(({ type }) => type === "agent.reply");
      if (outcome.isError || delegates) return outcome;
      const [state, effects] = [turn.state("workflow"), effectsOf(call.tool)];
      await state.update<Effect[]>(keyOf(turn, "effects"), (seen = []) => [
        ...new Set([...seen, ...effects]),
      ]);
      if (!effects.includes("read") || effects.includes("write") || effects.includes("exec"))
        await state.set(keyOf(turn, "changed"), true);
      return outcome;
    },

    async evaluate(turn) {
      const last = turn.messages.at(-1);
      if (turn.topPath !== turn.path || last?.role !== "assistant" || callsOf(last.parts).length) return;
      const state = turn.state("workflow");
      const claim: Claim = {
        task: taskOf(turn),
        answer: textOf(last.parts),
        messages: turn.messages.slice(turn.inputAt),
        effects: (await state.get<Effect[]>(keyOf(turn, "effects"))) ?? [],
        hasChanged: !!(await state.get(keyOf(turn, "changed"))),
        requirements: (await perceivedIn(turn))?.requirements ?? [],
        plan: await planIn(turn),
      };
      for (const [index, check] of checks.entries()) {
        const verdict = await turn.step(`check:${index}`, (ctx) => check(claim, { ...turn, ...ctx }));
        if (verdict === true) continue;
        const reason = verdict || `The check ${check.name || index + 1} failed.`;
        turn.emit({ unverified: reason });
        if ((await state.update<number>(keyOf(turn, "failures"), (count = 0) => count + 1)) > maxRetries)
          turn.stop("unverified");
        return `[That is not finished. ${reason}]`;
      }
    },
  };
}
