import * as v from "valibot";
import type { Formation } from "../plan.js";
import { idsOf, invalidTeam } from "../roster.js";
import { failureOf, type MemberTurn } from "../state.js";
import { maxTurnsOf, outOfTurns, promptOf, tooLong } from "./talk.js";

const MESSAGE = v.object({ content: v.string(), done: v.boolean() });

/** Members speak in turn, or as the router calls on them, until one says that the task is done. */
export const groupChat: Formation = (runner, plan) => {
  const [members, router] = [runner.roster.workers(2), runner.roster.optional("router")];
  const ids = idsOf(members);
  const { until, speakers = () => ids } = runner.options;
  const saidIn = (turns: readonly MemberTurn[]) => turns.filter(({ member }) => member !== router?.id);

  plan.start("@call").step(
    "@call",
    async ({ task, turns }, ctx) => {
      const said = saidIn(turns);
      const allowed = [speakers(said)].flat().map((id) => runner.roster.named(id, "speakers()").id);
      if (!allowed.length) throw invalidTeam("speakers() named nobody.");
      if (!router || allowed.length === 1) {
        const after = ids.indexOf(said.at(-1)?.member ?? "") + 1;
        return { next: [...ids.slice(after), ...ids].filter((id) => allowed.includes(id)).slice(0, 1) };
      }
      const prompt = promptOf(task, members, said, "Who should speak next?");
      const turn = await runner.decide(
        router,
        prompt,
        v.object({ speaker: v.picklist(allowed) }),
        ({ speaker }) => speaker,
        ctx,
      );
      return turn.error
        ? { turns: [turn], ending: failureOf([turn]) }
        : { turns: [turn], next: [turn.output] };
    },
    { oneOf: ids },
  );

  for (const member of members) {
    plan.step(
      member.id,
      async ({ task, turns }, ctx) => {
        const prompt = promptOf(
          task,
          members,
          saidIn(turns),
          "It is your turn. Set done only if your message is the team's final answer.",
        );
        const turn = await runner.decide(member, prompt, MESSAGE, ({ content }) => content, ctx);
        const said = [...saidIn(turns), turn];
        if (turn.error) return { turns: [turn], ending: failureOf([turn]) };
        if (turn.decision?.done || until?.(said)) return { turns: [turn], ending: { output: turn.output } };
        return {
          turns: [turn],
          ending: said.length < maxTurnsOf(runner.options) ? tooLong(said) : outOfTurns(said),
        };
      },
      { all: ["@call"] },
    );
  }
};
