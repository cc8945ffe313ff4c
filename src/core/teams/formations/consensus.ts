import type { Formation } from "../plan.js";
import { idsOf } from "../roster.js";
import { failureOf, paragraphs, quoted, succeeded } from "../state.js";
import { groupsOf, judged, propose, undecided, wonBy } from "./voting.js";

/**
 * All members answer, see each other's answers and answer again, until enough of them agree. One that fails
 * counts against agreement. If the rounds run out, a supervisor decides, or else the team fails.
 */
export const consensus: Formation = (runner, plan) => {
  const [members, supervisor] = [runner.roster.workers(2), runner.roster.optional("supervisor")];
  const { maxRounds = 3, threshold = 0.7, compare = "key" } = runner.options;
  const size = members.length;
  plan.start(...idsOf(members));

  for (const member of members) {
    plan.step(
      member.id,
      async ({ task, turns }, ctx) => {
        const last = quoted(succeeded(turns.slice(-size)));
        const prompt = paragraphs(
          `Task: ${task}`,
          last && `The last round:\n${last}\n\nAnswer again. Change your answer if another is better.`,
        );
        return {
          turns: [
            await (compare === "key"
              ? propose(runner, member, prompt, ctx)
              : runner.ask(member, prompt, ctx)),
          ],
        };
      },
      { all: ["@count"] },
    );
  }

  plan.step(
    "@count",
    async ({ task, turns }, ctx) => {
      const round = turns.slice(-size);
      const groups = groupsOf(round);
      const [largest = [], second = []] = groups;
      const [first] = largest;
      if (!first) return { ending: failureOf(round) };
      if (largest.length / size >= threshold && largest.length > second.length)
        return { ending: { ...wonBy(first), agreed: true } };
      if (turns.length < maxRounds * size) return {};

      if (!supervisor)
        return {
          ending: {
            ...(second.length ? undecided(groups, "no_consensus") : failureOf(round)),
            agreed: false,
          },
        };
      const decided = await judged(runner, supervisor, task, succeeded(round), ctx);
      return { ...decided, ending: { ...decided.ending, agreed: false } };
    },
    { all: idsOf(members) },
  );
};
