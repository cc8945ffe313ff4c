import * as v from "valibot";
import type { Formation } from "../plan.js";
import { idsOf, NOBODY } from "../roster.js";
import { failureOf } from "../state.js";
import { maxTurnsOf, outOfTurns, promptOf, tooLong } from "./talk.js";

const REQUEST = `It is your turn. If the task is for another member, name that member as next. If not, answer it, and set next to "${NOBODY}".`;

/** One member has the task at a time, and either finishes it or hands it to another. */
export const handoff: Formation = (runner, plan) => {
  const members = runner.roster.workers(2);
  const { start = members[0]?.id as string } = runner.options;
  plan.start(runner.roster.named(start, "start").id);

  for (const member of members) {
    const peers = idsOf(members).filter((id) => id !== member.id);
    // With one field for both, a member cannot finish and hand off at once.
    const message = v.object({ content: v.string(), next: v.picklist([NOBODY, ...peers]) });
    plan.step(
      member.id,
      async ({ task, turns }, ctx) => {
        const turn = await runner.decide(
          member,
          promptOf(task, members, turns, REQUEST),
          message,
          ({ content }) => content,
          ctx,
        );
        const said = [...turns, turn];
        if (!turn.decision) return { turns: [turn], ending: failureOf([turn]) };
        if (turn.decision.next === NOBODY)
          return { turns: [turn], ending: { output: turn.output, chosen: member.id } };
        const ending = said.length < maxTurnsOf(runner.options) ? tooLong(said) : outOfTurns(said);
        return { turns: [turn], ending, next: [turn.decision.next] };
      },
      { oneOf: peers },
    );
  }
};
