import type { Formation } from "../plan.js";
import { failureOf, paragraphs } from "../state.js";

const EMPTY = { code: "empty_reply", message: "Its output is empty." };

/** Each stage works on the output of the one before. The first that fails, or has nothing to pass on, ends it. */
export const pipeline: Formation = (runner, plan) => {
  const stages = runner.roster.workers();
  plan.start(stages[0]?.id as string);

  stages.forEach((stage, index) => {
    const next = stages[index + 1];
    plan.step(
      stage.id,
      async ({ task, turns }, ctx) => {
        const input = turns.at(-1)?.output;
        const made = await runner.ask(
          stage,
          paragraphs(`Task: ${task}`, input && `Work on this, from the stage before:\n${input}`),
          ctx,
        );
        const turn = made.error || made.output.trim() ? made : { ...made, error: EMPTY };
        if (turn.error) return { turns: [turn], ending: failureOf([turn], input) };
        return { turns: [turn], ending: next ? null : { output: turn.output } };
      },
      { all: next ? [next.id] : [] },
    );
  });
};
