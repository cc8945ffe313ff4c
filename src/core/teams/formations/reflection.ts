import * as v from "valibot";
import type { Member } from "../options.js";
import type { Formation } from "../plan.js";
import { invalidTeam } from "../roster.js";
import { failureOf, paragraphs } from "../state.js";

const CRITIQUE = v.object({ verdict: v.picklist(["satisfied", "needs_work"]), feedback: v.string() });

/** An author drafts, and a critic judges the draft against the task, until it is satisfied or the rounds run out. */
export const reflection: Formation = (runner, plan) => {
  const [[author, extra], critic] = [
    runner.roster.workers() as [Member, Member?],
    runner.roster.required("critic"),
  ];
  if (extra) throw invalidTeam(`Reflection has one working member, so "${extra.id}" would never work.`);
  const { maxRounds = 3 } = runner.options;

  plan.start(author.id).step(
    author.id,
    async ({ task, turns }, ctx) => {
      const [draft, feedback] = turns.slice(-2).map(({ output }) => output);
      const revision =
        draft !== undefined && `Your draft:\n${draft}\n\nFeedback:\n${feedback}\n\nWrite a better one.`;
      const turn = await runner.ask(author, paragraphs(`Task: ${task}`, revision), ctx);
      return { turns: [turn], ending: turn.error ? failureOf([turn], draft) : null };
    },
    { all: [critic.id] },
  );

  plan.step(
    critic.id,
    async ({ task, turns }, ctx) => {
      const output = turns.at(-1)?.output ?? "";
      const prompt = paragraphs(
        `Task: ${task}`,
        `The draft:\n${output}`,
        "Does the draft do the task? If not, say briefly what to change.",
      );
      const turn = await runner.decide(critic, prompt, CRITIQUE, ({ feedback }) => feedback, ctx);
      if (turn.error) return { turns: [turn], ending: failureOf([turn], output) };
      const satisfied = turn.decision?.verdict === "satisfied";
      return {
        turns: [turn],
        ending: satisfied || turns.length + 1 >= 2 * maxRounds ? { output, satisfied } : null,
      };
    },
    { all: [author.id] },
  );
};
