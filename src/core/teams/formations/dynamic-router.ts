import * as v from "valibot";
import { hasWords } from "../../words.js";
import type { Member } from "../options.js";
import type { Formation } from "../plan.js";
import { described, idsOf } from "../roster.js";
import { failureOf, paragraphs } from "../state.js";

/** One member does the task: the one that a route names, else the router's choice, else one whose role the task names. */
export const dynamicRouter: Formation = (runner, plan) => {
  const [members, router] = [runner.roster.workers(), runner.roster.optional("router")];
  const routes = Object.entries(runner.options.routes ?? {}).map(([phrase, id]) => ({
    phrase,
    id: runner.roster.named(id, `The route "${phrase}"`).id,
  }));
  const choice = v.object({ member: v.picklist(idsOf(members)) });
  const matchOf = (task: string) =>
    routes.find(({ phrase }) => names(task, phrase)) ??
    (router ? undefined : members.find(({ role }) => role && names(task, role)));

  plan.start("@route").step(
    "@route",
    async ({ task }, ctx) => {
      const match = matchOf(task);
      if (match || !router) return { next: [(match ?? (members[0] as Member)).id] };
      const prompt = paragraphs(`The team:\n${described(members)}`, `Task: ${task}`, "Who should do it?");
      const turn = await runner.decide(router, prompt, choice, ({ member }) => member, ctx);
      return turn.error
        ? { turns: [turn], ending: failureOf([turn]) }
        : { turns: [turn], next: [turn.output] };
    },
    { oneOf: idsOf(members) },
  );

  for (const member of members) {
    plan.step(member.id, async ({ task }, ctx) => {
      const turn = await runner.ask(member, `Task: ${task}`, ctx);
      const warning =
        router || matchOf(task) ? undefined : "No route or role fits the task, so the first member took it.";
      return {
        turns: [turn],
        ending: { ...(turn.error ? failureOf([turn]) : { output: turn.output }), chosen: member.id, warning },
      };
    });
  }
};

/** As whole words. One of four letters or more may have an "s" after it, so that "refund" finds "refunds". */
function names(task: string, phrase: string): boolean {
  return hasWords(task, phrase) || (/\p{L}{4}$/u.test(phrase) && hasWords(task, `${phrase}s`));
}
