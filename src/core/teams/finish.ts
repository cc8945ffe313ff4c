import * as v from "valibot";
import { Halt } from "../journal/scope.js";
import type { MemberRunner } from "./member-runner.js";
import { FINISH, type Plan } from "./plan.js";
import { type Ending, failureOf, paragraphs } from "./state.js";

export const STOP = "@stop";
const REVIEW = v.object({ feedback: v.string(), approved: v.boolean() });

/** A reviewer looks once at what the formation has made. A failure stops the run only after its ending is stored. */
export function addFinish(runner: MemberRunner, { graph }: Plan): void {
  const reviewer = runner.roster.optional("reviewer");
  graph
    .addNode(FINISH, async ({ task, ending }, ctx) => {
      if (!reviewer || !ending || ending.reason) return;
      const prompt = paragraphs(
        `Task: ${task}`,
        `The team's answer:\n${ending.output}`,
        "Review it. Approve it only if it does the task.",
      );
      const turn = await runner.decide(reviewer, prompt, REVIEW, ({ feedback }) => feedback, ctx);
      if (turn.error) return { turns: [turn], ending: failureOf([turn], ending.output) };
      const rejection = {
        ...ending,
        reason: "rejected",
        problem: `${reviewer.id} did not approve: ${turn.output}`,
      };
      return { turns: [turn], ending: turn.decision?.approved ? ending : rejection };
    })
    .addConditionalEdges(FINISH, ({ ending }) => (ending?.reason ? STOP : []), [STOP])
    .addNode(STOP, ({ ending }) => {
      throw new Halt((ending as Ending).reason as string);
    });
}
