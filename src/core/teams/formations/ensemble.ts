import type { Formation } from "../plan.js";
import { idsOf, invalidTeam } from "../roster.js";
import { failureOf, type MemberTurn, paragraphs, quoted } from "../state.js";
import { groupsOf, judged, propose, undecided, wonBy } from "./voting.js";

const AGGREGATORS = ["judge", "synthesizer"] as const;

/** Members answer on their own. More than half decide, or a judge chooses, or a synthesizer combines. */
export const ensemble: Formation = (runner, plan) => {
  const members = runner.roster.workers(2);
  const present = AGGREGATORS.find((role) =>
    runner.options.members.some(({ teamRole }) => teamRole === role),
  );
  const { aggregate = present ?? "vote" } = runner.options;
  if (aggregate !== "vote" && !AGGREGATORS.includes(aggregate))
    throw invalidTeam("aggregate is vote, judge or synthesizer.");
  const aggregator = aggregate === "vote" ? undefined : runner.roster.required(aggregate);
  plan.start(...idsOf(members));

  for (const member of members) {
    const answer = aggregator ? runner.ask.bind(runner, member) : propose.bind(undefined, runner, member);
    plan.step(member.id, async ({ task }, ctx) => ({ turns: [await answer(`Task: ${task}`, ctx)] }), {
      all: ["@aggregate"],
    });
  }

  plan.step("@aggregate", async ({ task, turns }, ctx) => {
    if (turns.some(({ error }) => error)) return { ending: failureOf(turns) };
    if (!aggregator) {
      const groups = groupsOf(turns);
      const largest = groups[0] as [MemberTurn];
      return {
        ending: 2 * largest.length > turns.length ? wonBy(largest[0]) : undecided(groups, "no_majority"),
      };
    }
    if (aggregate === "judge") return judged(runner, aggregator, task, turns, ctx);
    const prompt = paragraphs(
      `Task: ${task}`,
      `The answers:\n${quoted(turns)}`,
      "Combine the best of them into one answer.",
    );
    const turn = await runner.ask(aggregator, prompt, ctx);
    return { turns: [turn], ending: turn.error ? failureOf([turn]) : { output: turn.output } };
  });
};
