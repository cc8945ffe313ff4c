import type { Formation } from "../plan.js";
import { idsOf, invalidTeam } from "../roster.js";
import { failureOf, joined, paragraphs, succeeded } from "../state.js";

const MAX_RETRIES = 3;
/** Another try would get around these, or meet them again. */
const FINAL = ["budget", "denied"];

/** All members do the task at once. It succeeds only if all do, or `minSuccesses` of them. */
export const parallel: Formation = (runner, plan) => {
  const members = runner.roster.workers();
  const { retries = 0, minSuccesses = members.length } = runner.options;
  if (retries > MAX_RETRIES) throw invalidTeam(`A member is tried again at most ${MAX_RETRIES} times.`);
  if (minSuccesses > members.length)
    throw invalidTeam(`${minSuccesses} successes are needed, from only ${members.length} members.`);
  plan.start(...idsOf(members));

  for (const member of members) {
    plan.step(
      member.id,
      async ({ task }, ctx) => {
        let left = retries;
        const mayRetry = () => left-- > 0;
        // A run that stopped short has ended, so only then does the member start over.
        for (let attempt = 0; ; attempt++) {
          const turn = await ctx.step(`try ${attempt}`, (step) =>
            runner.ask(member, `Task: ${task}`, step, mayRetry),
          );
          if (!turn.error || FINAL.includes(turn.error.code) || !mayRetry()) return { turns: [turn] };
        }
      },
      { all: ["@collect"] },
    );
  }

  plan.step("@collect", ({ turns }) => {
    const failed = turns.filter(({ error }) => error).map(({ member }) => member);
    const output = paragraphs(joined(turns), failed.length > 0 && `Failed: ${failed.join(", ")}`);
    return { ending: succeeded(turns).length < minSuccesses ? failureOf(turns, output) : { output } };
  });
};
