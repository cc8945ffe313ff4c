import * as v from "valibot";
import type { MaybePromise } from "../async.js";
import { callsOf, type Message } from "../ports/message.js";
import type { Model } from "../ports/model.js";
import { ask, traceOf } from "./ask.js";

const CHANCE = v.object({ reason: v.string(), percent: v.pipe(v.number(), v.minValue(0), v.maxValue(100)) });

/** Tells `stepCredit()` how a conversation scored, and how to estimate the score from a part of it. */
export interface CreditOptions {
  /** What the conversation scored in the end, from 0 to 1. */
  reward: number;
  /**
   * Estimates the final score of a conversation that begins with these messages: a function, or a model to
   * ask.
   */
  value: Model | ((start: readonly Message[]) => MaybePromise<number>);
  /** The discount for each later step, in `advantage`. The default is 0.99. */
  gamma?: number;
  /** How far a step shares in the advantage of the steps after it. The default is 0.95. */
  lambda?: number;
}

/** How much one step of a conversation helped or hurt its score. */
export interface StepCredit {
  /** The index of the step's reply in the messages. */
  at: number;
  /** The names of the tools that it called. The list is empty for an answer. */
  calls: string[];
  /**
   * How far the step moved the expected score. The credits add up to the reward, less what was expected at
   * the start.
   */
  credit: number;
  /** The generalised advantage estimate, in which a step also shares in what came after it. */
  advantage: number;
}

/**
 * Estimates which steps of a conversation helped or hurt its score. A step is a reply with the results of its
 * calls.
 */
export async function stepCredit(
  messages: readonly Message[],
  { reward, value, gamma = 0.99, lambda = 0.95 }: CreditOptions,
): Promise<StepCredit[]> {
  const estimate = async (start: readonly Message[]) => {
    if (typeof value === "function") return value(start);
    return (
      (
        await ask(
          value,
          `${traceOf(start)}\n\nHow likely is it that the assistant will end up doing the task right?`,
          CHANCE,
        )
      ).percent / 100
    );
  };
  const steps: StepCredit[] = [];
  let [after, later] = [reward, 0];
  for (const [at, { role, parts }] of [...messages.entries()].reverse()) {
    if (role !== "assistant") continue;
    const before = await estimate(messages.slice(0, at));
    later = (steps.length ? gamma : 1) * after - before + gamma * lambda * later;
    steps.push({
      at,
      calls: callsOf(parts).map(({ name }) => name),
      credit: after - before,
      advantage: later,
    });
    after = before;
  }
  return steps.reverse();
}
