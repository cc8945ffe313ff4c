import type { Formation } from "../plan.js";
import { failureOf, joined, paragraphs, quoted, succeeded } from "../state.js";

/** Each member does the task in turn, and sees the last output. A failure does not keep the rest from working. */
export const sequential: Formation = (runner, plan) => {
  const members = runner.roster.workers();
  plan.start(members[0]?.id as string);

  members.forEach((member, index) => {
    plan.step(
      member.id,
      async ({ task, turns }, ctx) => {
        const last = quoted(succeeded(turns).slice(-1));
        return {
          turns: [
            await runner.ask(member, paragraphs(`Task: ${task}`, last && `The work so far:\n${last}`), ctx),
          ],
        };
      },
      { all: [members[index + 1]?.id ?? "@collect"] },
    );
  });

  plan.step("@collect", ({ turns }) => {
    const output = joined(turns);
    return { ending: turns.some(({ error }) => error) ? failureOf(turns, output) : { output } };
  });
};
