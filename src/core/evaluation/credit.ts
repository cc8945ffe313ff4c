import * as v from "valibot";
import type { MaybePromise } from "../async.js";
import { callsOf, type Message } from "../ports/message.js";
import type { Model } from "../ports/model.js";
import { ask, traceOf } from "./ask.js";

const CHANCE = v.object({ reason: v.string(), percent: v.pipe(v.number(), v.minValue(0), v.maxValue(100)) });

export interface CreditOptions {
  /** What the trace scored in the end, from 0 to 1. */
  reward: number;
  /** What a trace that begins like this is expected to score: a function, or a model that estimates it. */
  value: Model | ((start: readonly Message[]) => MaybePromise<number>);
  /** For `advantage`. The defaults are 0.99 and 0.95. */
  gamma?: number;
  lambda?: number;
}

export interface StepCredit {
  /** Where the step's reply is in the messages. */
  at: number;
  /** The tools that it called. None is an answer. */
  calls: string[];
  /** How far it moved the expected score. Together they make up the reward, less what was expected at the start. */
  credit: number;
  /** The generalised advantage estimate, in which a step also shares in what came after it. */
  advantage: number;
}

/** Which steps of a trace helped or hurt. A step is a reply with the results of its calls. */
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
