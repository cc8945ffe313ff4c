// What group chats, debates and handoffs share.
import type { Member, TeamOptions } from "../options.js";
import { described } from "../roster.js";
import { type Ending, type MemberTurn, paragraphs, quoted } from "../state.js";

const MAX_TRANSCRIPT_CHARS = 32_768;

/** Each prompt of a member begins with its last, up to the request at the end, so its cache is reused. */
export function promptOf(
  task: string,
  members: readonly Member[],
  said: readonly MemberTurn[],
  request: string,
): string {
  return paragraphs(`The team:\n${described(members)}`, `Task: ${task}`, quoted(said), request);
}

export const maxTurnsOf = ({ maxTurns = 6 }: TeamOptions) => maxTurns;

export function outOfTurns(said: readonly MemberTurn[]): Ending {
  return {
    output: said.at(-1)?.output ?? "",
    reason: "max_turns",
    problem: `Nobody had finished after ${said.length} turns.`,
  };
}

/** Trimming the talk would silently change what was said, so one that is too long fails. */
export function tooLong(said: readonly MemberTurn[]): Ending | null {
  if (quoted(said).length <= MAX_TRANSCRIPT_CHARS) return null;
  return {
    output: said.at(-1)?.output ?? "",
    reason: "transcript_limit",
    problem: `The talk is over ${MAX_TRANSCRIPT_CHARS} characters.`,
  };
}
