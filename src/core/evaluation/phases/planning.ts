import * as v from "valibot";
import type { Middleware, TurnContext } from "../../agent/middleware.js";
import { tool } from "../../agent/tool.js";
import { invalidArgument } from "../../errors.js";
import { checkOptions } from "../../options.js";
import type { Model } from "../../ports/model.js";
import { ask } from "../ask.js";
import { taskOf } from "./perception.js";

const PLAN = v.object({ steps: v.pipe(v.array(v.string()), v.minLength(1), v.maxLength(8)) });

/** One step of the plan that `planning` made, and whether the agent has ticked it off. */
export type PlanStep = { text: string; isDone: boolean };

const keyOf = (path: string) => `victor.plan:${path}`;
const listed = (plan: readonly PlanStep[]) =>
  plan.map(({ text, isDone }, index) => `${index + 1}. [${isDone ? "x" : " "}] ${text}`).join("\n");

export const planIn = async (turn: TurnContext) =>
  (await turn.state("workflow").get<PlanStep[]>(keyOf(turn.path))) ?? [];

/**
 * Middleware that has a model write a plan for each input, which the agent ticks off with the tool
 * `finish_step`. Each change is a `custom` event with `plan`.
 */
export function planning(options: { model?: Model } = {}): Middleware {
  checkOptions("planning()", options, ["model"]);
  const { model } = options;
  const finishStep = tool({
    name: "finish_step",
    description: "Mark a step of the plan as done.",
    input: v.object({ step: v.pipe(v.number(), v.integer()) }),
    effects: ["read"],
    async execute({ step }, ctx) {
      const plan = await ctx.state("workflow").update<PlanStep[]>(keyOf(ctx.path), (steps = []) => {
        if (!steps[step - 1]) throw invalidArgument(`The plan has ${steps.length} steps.`);
        return steps.map((own, index) => ({ ...own, isDone: own.isDone || index === step - 1 }));
      });
      ctx.emit({ plan });
      return listed(plan);
    },
  });

  return {
    tools: [finishStep],
    async perceive(turn) {
      const tools = turn.tools.flatMap(({ name, description }) =>
        name === finishStep.name ? [] : `- ${name}: ${description}`,
      );
      const prompt = `Task: ${JSON.stringify(taskOf(turn))}\n\nTools:\n${tools.join("\n") || "none"}\n\nWrite the fewest steps that do the task.`;
      const { steps } = await ask(model ?? turn.model, prompt, PLAN, { parent: turn });
      if (steps.length < 2) return;
      const plan = steps.map((text) => ({ text, isDone: false }));
      await turn.state("workflow").set(keyOf(turn.path), plan);
      turn.emit({ plan });
      return `[Follow this plan, and call finish_step after each step:\n${listed(plan)}]`;
    },
  };
}
