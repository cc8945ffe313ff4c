import type { Middleware, TurnContext } from "../../agent/middleware.js";
import { type Effect, effectsOf } from "../../agent/tool.js";
import type { MaybePromise } from "../../async.js";
import { checkCounts, invalidArgument } from "../../errors.js";
import { journalOf } from "../../journal/access.js";
import { checkOptions } from "../../options.js";
import { callsOf, type Message, textOf } from "../../ports/message.js";
import { perceivedIn, taskOf } from "./perception.js";
import { type PlanStep, planIn } from "./planning.js";

/** An answer that would end the turn. */
export interface Claim {
  task: string;
  answer: string;
  /** Of this turn, from its input on. */
  messages: readonly Message[];
  /** Those of the calls that succeeded in this turn, in subagents too. */
  effects: readonly Effect[];
  /** Whether one of those calls did more than read, here or over a network. */
  hasChanged: boolean;
  /** From `perception` and `planning`. Empty without them. */
  requirements: readonly string[];
  plan: readonly PlanStep[];
}

/** Returns `true` to pass, and else `false` or the reason. */
export type Check = (claim: Claim, turn: TurnContext) => MaybePromise<boolean | string>;

/** Checks each answer. What fails goes back to the model, `maxRetries` times, and then the run stops as `unverified`. */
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
