import * as v from "valibot";
import type { MemberRunner } from "../member-runner.js";
import type { Member } from "../options.js";
import type { Formation, Plan } from "../plan.js";
import { described, idsOf } from "../roster.js";
import { failureOf, type MemberTurn, paragraphs, quoted } from "../state.js";

const MAX_PARTS = 20;

type Division = { parts: { member: string; task: string }[] };

/** The supervisor divides the task, the members do their parts at once, and the supervisor puts them together. */
export const hierarchical: Formation = (runner, plan) =>
  delegate(runner, plan, runner.roster.required("supervisor"), runner.roster.workers());

export function delegate(
  runner: MemberRunner,
  plan: Plan,
  supervisor: Member,
  members: readonly Member[],
): void {
  const part = v.object({ member: v.picklist(idsOf(members)), task: v.pipe(v.string(), v.minLength(1)) });
  const division = v.object({ parts: v.pipe(v.array(part), v.minLength(1), v.maxLength(MAX_PARTS)) });
  const listed = ({ parts }: Division) => parts.map(({ member, task }) => `${member}: ${task}`).join("\n");

  plan.start("@divide").step(
    "@divide",
    async ({ task }, ctx) => {
      const prompt = paragraphs(
        `Task: ${task}`,
        `Your team:\n${described(members)}`,
        "Divide the task into parts that can be done at the same time, and give each to a member.",
      );
      const turn = await runner.decide(supervisor, prompt, division, listed, ctx);
      if (!turn.decision) return { turns: [turn], ending: failureOf([turn]) };
      return { turns: [turn], next: [...new Set(turn.decision.parts.map(({ member }) => member))] };
    },
    { oneOf: idsOf(members) },
  );

  for (const member of members) {
    plan.step(
      member.id,
      async ({ task, turns: [first] }, ctx) => {
        const own = ((first as MemberTurn).decision as Division).parts.filter(
          (part) => part.member === member.id,
        );
        const prompt = paragraphs(
          `The team's task: ${task}`,
          `Do only your part:\n${own.map((part) => part.task).join("\n")}`,
        );
        return { turns: [await runner.ask(member, prompt, ctx)] };
      },
      { all: ["@combine"] },
    );
  }

  plan.step("@combine", async ({ task, turns: [, ...parts] }, ctx) => {
    if (parts.every(({ error }) => error)) return { ending: failureOf(parts) };
    const prompt = paragraphs(
      `Task: ${task}`,
      `Your team's work:\n${quoted(parts)}`,
      "Combine it into one answer to the task.",
    );
    const turn = await runner.ask(supervisor, prompt, ctx);
    // A good summary does not make up for a part that is missing.
    const all = [...parts, turn];
    return {
      turns: [turn],
      ending: all.some(({ error }) => error) ? failureOf(all, turn.output) : { output: turn.output },
    };
  });
}
