import * as v from "valibot";
import { journalOf } from "../../journal/access.js";
import { type ModelReply, sumUsage } from "../../ports/model.js";
import { stopwatch } from "../../time.js";
import type { FormationName, Member, TeamRole } from "../options.js";
import type { Formation } from "../plan.js";
import { invalidTeam } from "../roster.js";
import { failedIn, failureOf, type MemberTurn, paragraphs, succeeded } from "../state.js";

/** The formations that may be tried, and whom each takes beside the working members. */
const STAFF: Partial<Record<FormationName, TeamRole[]>> = {
  sequential: [],
  pipeline: [],
  parallel: [],
  group_chat: [],
  handoff: [],
  ensemble: [],
  consensus: ["supervisor"],
  hierarchical: ["supervisor"],
  multi_level_hierarchy: ["supervisor"],
};
const MARK = v.object({
  feedback: v.string(),
  mark: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(10)),
});

/** Tries one formation after another on the whole task, until one succeeds and scores well enough. Work may repeat. */
export const adaptive: Formation = (runner, plan) => {
  const { roster, options } = runner;
  const critic = roster.optional("critic");
  const hasSupervisor = options.members.some(({ teamRole }) => teamRole === "supervisor");
  const usual: FormationName[] = hasSupervisor
    ? ["sequential", "hierarchical", "consensus"]
    : ["sequential", "consensus"];
  const {
    cycle = usual,
    maxSwitches = 3,
    threshold = 0.5,
    score,
    maxRounds,
    maxTurns,
    maxToolCalls,
    retries,
    choices,
    compare,
  } = options;
  if (!cycle.length || cycle.some((name) => !STAFF[name]))
    throw invalidTeam(`A cycle lists some of ${Object.keys(STAFF).join(", ")}.`);

  const teams = cycle.map((formation): Member => {
    const members = (["member", "subagent", ...(STAFF[formation] ?? [])] as const).flatMap((role) =>
      roster.all(role),
    );
    return {
      id: formation,
      team: runner.form({ formation, members, maxRounds, maxTurns, maxToolCalls, retries, choices, compare }),
    };
  });

  plan.start("@try").step(
    "@try",
    async ({ task, turns: before }, ctx) => {
      const switches = before.filter(({ turns }) => turns).length;
      const tried = teams[switches % teams.length] as Member;
      const { attempt, durationMs } = await ctx.step("attempt", async (step) => {
        const elapsed = stopwatch();
        return {
          attempt: { turns: [], ...(await runner.ask(tried, task, step)) },
          durationMs: elapsed(),
        };
      });
      const { output, turns: inner } = attempt;
      const turns: MemberTurn[] = [attempt];

      let mark = succeeded(inner).length / inner.length;
      if (!attempt.error && score) {
        const replies = journalOf(ctx)
          .entries()
          .filter(({ type }) => type === "agent.reply");
        const usage = sumUsage(replies.map(({ data }) => (data as unknown as ModelReply).usage));
        mark = await score({ output, turns: inner, failed: failedIn(inner), usage, durationMs });
      } else if (!attempt.error && critic) {
        const prompt = paragraphs(`Task: ${task}`, `The answer:\n${output}`, "Mark it from 0 to 10.");
        const turn = await runner.decide(critic, prompt, MARK, ({ feedback }) => feedback, ctx);
        turns.push(turn);
        if (!turn.decision) return { turns, ending: failureOf([turn], output) };
        mark = turn.decision.mark / 10;
      }

      if (!attempt.error && mark >= threshold) return { turns, ending: { output, chosen: tried.id } };
      if (switches < maxSwitches) return { turns };
      const tooLow = {
        output,
        reason: "low_score",
        problem: `No formation scored ${threshold}. The last scored ${mark}.`,
      };
      return { turns, ending: attempt.error ? failureOf([attempt], output) : tooLow };
    },
    { all: ["@try"] },
  );
};
