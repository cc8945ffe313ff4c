// What consensus and ensembles share.
import * as v from "valibot";
import { getOrCreate } from "../../get-or-create.js";
import type { RunContext } from "../../journal/context.js";
import type { MemberRunner } from "../member-runner.js";
import type { Member } from "../options.js";
import { type Ending, failureOf, type MemberTurn, paragraphs, quoted, succeeded } from "../state.js";

const MAX_ANSWER_CHARS = 8192;

/** Asks for an answer, and a key by which answers in different words are seen to be the same. */
export function propose(
  runner: MemberRunner,
  member: Member,
  prompt: string,
  ctx: RunContext,
): Promise<MemberTurn> {
  const { choices } = runner.options;
  // Asked for both, a small model gives a key that contradicts its answer.
  if (choices)
    return runner.decide(
      member,
      prompt,
      v.object({ answer: v.picklist(choices) }),
      ({ answer }) => answer,
      ctx,
    );
  const text = (most: number) => v.pipe(v.string(), v.minLength(1), v.maxLength(most));
  const proposal = v.object({
    answer: text(MAX_ANSWER_CHARS),
    key: text(100),
  });
  const request = "Give your answer, and as its key only the conclusion, in as few words as you can.";
  return runner.decide(member, paragraphs(prompt, request), proposal, ({ answer }) => answer, ctx);
}

/** The turns that say the same, the largest group first. Keys are the same whatever their case and final stop. */
export function groupsOf(turns: readonly MemberTurn[]): MemberTurn[][] {
  const groups = new Map<string, MemberTurn[]>();
  for (const turn of succeeded(turns)) {
    const key = (turn.decision as { key?: string } | undefined)?.key?.trim().toLowerCase().replace(/\.$/, "");
    getOrCreate(groups, key ?? turn.output, () => []).push(turn);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

export const wonBy = ({ member, output }: MemberTurn): Ending => ({ output, chosen: member });

/** The ending of a vote that no group has won. */
export function undecided(groups: readonly MemberTurn[][], reason: string): Ending {
  const sides = groups.map((group) => group.map(({ member }) => member).join(" and ")).join(", against ");
  return {
    output: "",
    reason: groups[0]?.length === groups[1]?.length ? "tie" : reason,
    problem: `Too few agree: ${sides}.`,
  };
}

/** Has `judge` choose among the answers, and ends with the one that it chose. */
export async function judged(
  runner: MemberRunner,
  judge: Member,
  task: string,
  answers: readonly MemberTurn[],
  ctx: RunContext,
) {
  const choice = v.object({ reason: v.string(), best: v.picklist(answers.map(({ member }) => member)) });
  const prompt = paragraphs(`Task: ${task}`, `The answers:\n${quoted(answers)}`, "Say whose is best.");
  const turn = await runner.decide(judge, prompt, choice, ({ reason }) => reason, ctx);
  const best = answers.find(({ member }) => member === turn.decision?.best);
  return { turns: [turn], ending: best ? wonBy(best) : failureOf([turn]) };
}
