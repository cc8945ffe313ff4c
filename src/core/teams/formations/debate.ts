import * as v from "valibot";
import type { Member } from "../options.js";
import type { Formation } from "../plan.js";
import { failureOf } from "../state.js";
import { maxTurnsOf, promptOf, tooLong } from "./talk.js";

/** Members argue in turn until the turns are used. A judge then names a winner, and its verdict is the output. */
export const debate: Formation = (runner, plan) => {
  const [members, judge] = [runner.roster.workers(2), runner.roster.required("judge")];
  plan.start(members[0]?.id as string);

  members.forEach((member, index) => {
    const opponent = members[(index + 1) % members.length] as Member;
    plan.step(
      member.id,
      async ({ task, turns }, ctx) => {
        const turn = await runner.ask(
          member,
          promptOf(task, members, turns, "Make your case briefly, and answer the others."),
          ctx,
        );
        const said = [...turns, turn];
        if (turn.error) return { turns: [turn], ending: failureOf([turn]) };
        const isOver = said.length >= maxTurnsOf(runner.options) || runner.options.until?.(said);
        return { turns: [turn], ending: tooLong(said), next: [isOver ? judge.id : opponent.id] };
      },
      { oneOf: [opponent.id, judge.id] },
    );
  });

  plan.step(judge.id, async ({ task, turns }, ctx) => {
    const ruling = v.object({
      verdict: v.string(),
      winner: v.picklist([...new Set(turns.map(({ member }) => member))]),
    });
    const prompt = promptOf(task, members, turns, "Give your verdict on the task, and say who argued best.");
    const turn = await runner.decide(judge, prompt, ruling, ({ verdict }) => verdict, ctx);
    return {
      turns: [turn],
      ending: turn.error ? failureOf([turn]) : { output: turn.output, chosen: turn.decision?.winner },
    };
  });
};
