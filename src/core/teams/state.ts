import type { StopReason } from "../journal/turns.js";
import { isPlainObject, type Json } from "../json.js";
import type { Usage } from "../ports/model.js";

/** One member's work on one request, as a team's result lists it in `turns`. */
export interface MemberTurn {
  /** The member's id. */
  member: string;
  output: string;
  /** Present if it failed. `code` is an error's, or the reason why its run stopped. */
  error?: { code: string; message: string };
  /** A vote, a verdict or whatever else it was asked to give as typed output. */
  decision?: Json;
  /** Where its own workspace is, in a team with `isolate`. */
  workspace?: string;
  /** For a member that is a team: the turns of its members. */
  turns?: MemberTurn[];
}

/** How a formation ended. */
export interface Ending {
  /** The team's answer. */
  output: string;
  /** Present if it failed. */
  reason?: StopReason;
  /** Says in words why it failed. */
  problem?: string;
  /** `consensus`: false if the supervisor had to decide. */
  agreed?: boolean;
  /** `reflection`: false if the rounds ran out first. */
  satisfied?: boolean;
  /** The member whose answer was chosen or routed to, or the formation that `adaptive` settled on. */
  chosen?: string;
  warning?: string;
}

/** What a team has come to, and what each member did. */
export interface TeamReport extends Omit<Ending, "reason"> {
  /** The members whose last turn failed, those of inner teams too. */
  failed: string[];
  /** What each member did, in order. */
  turns: MemberTurn[];
  /** The tokens and cost of all members, across resumes. */
  usage: Usage;
}

export interface TeamState {
  task: string;
  turns: MemberTurn[];
  /** Who is due, where a node has chosen that. */
  next: string[];
  ending: Ending | null;
}

/** Appends, except that a new task on the same thread empties the list by writing none. */
export const addTurns = (turns: MemberTurn[], added: MemberTurn[]) =>
  added.length ? [...turns, ...added] : [];

/** A thread may have been imported, or written by another graph. */
export const areTurns = (turns: unknown): turns is MemberTurn[] =>
  Array.isArray(turns) && turns.every((turn) => isPlainObject(turn) && areTurns(turn.turns ?? []));

export function failedIn(turns: readonly MemberTurn[]): string[] {
  const latest = new Map(turns.map((turn) => [turn.member, turn]));
  const names = [...latest.values()].flatMap(({ member, error, turns: inner }) => {
    const below = error ? failedIn(inner ?? []) : [];
    return below.length || !error ? below : member;
  });
  return [...new Set(names)];
}

/** A limit that stopped a member is the team's reason too. */
const REASONS: Record<string, StopReason> = {
  invalid_output: "invalid_decision",
  budget: "budget",
  denied: "denied",
};

/** The ending of a team in which some of these turns failed. */
export function failureOf(turns: readonly MemberTurn[], output = ""): Ending {
  const errors = turns.flatMap(({ member, error }) => (error ? [{ member, ...error }] : []));
  const reason = REASONS[errors[0]?.code ?? ""] ?? "member_failed";
  return {
    output,
    reason,
    problem: errors.map(({ member, message }) => `${member} failed: ${message}`).join("\n"),
  };
}

export const succeeded = (turns: readonly MemberTurn[]) => turns.filter(({ error }) => !error);

export const joined = (turns: readonly MemberTurn[]) =>
  succeeded(turns)
    .map(({ output }) => output)
    .join("\n\n");

/** Turns as another member is shown them. */
export function quoted(turns: readonly MemberTurn[]): string {
  return turns
    .map(({ member, output, error }) => `[${member}]\n${error ? `(It failed: ${error.message})` : output}`)
    .join("\n\n");
}

export const paragraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n\n");
