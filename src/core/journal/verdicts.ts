// What a policy leaves in a thread and on its stream.
import type { Json } from "../json.js";

export type Decision = "allow" | "deny" | "ask";
/** What a policy judges: an input, a call, its result or a reply. */
export type Stage = "request" | "toolCall" | "toolResult" | "response";

/** What one policy decided about one request, call, result or reply. It never holds their text. */
export interface Verdict {
  policy: string;
  stage: Stage;
  decision: Decision;
  /** What each rule said that did more than allow. */
  findings: Finding[];
  tool?: string;
  /** The id of the tool call. */
  callId?: string;
  /** What `onAsk` answered, if it did. The answer to a pause is an entry of its own. */
  answer?: { approved: boolean; reason?: string; by?: string };
}

export interface Finding {
  rule: string;
  decision: Decision;
  reason?: string;
  /** Whether the rule rewrote what it saw. */
  changed?: boolean;
}

/** What a person or a handler is asked. */
export type PolicyQuestion = {
  policy: string;
  stage: Stage;
  reason: string;
  /** The request, result or reply in question. For a call, the tool's preview if it has one. */
  preview?: string;
  tool?: string;
  args?: Json;
};

/** The data of a `verdict` entry. The rest is what a resumed run needs to go on from it. */
export interface StoredVerdict extends Verdict {
  /** Tells the subjects of one scope apart. */
  about?: string;
  /** What waits for a person's answer. */
  held?: Json;
  /** In place of `held`, once that is erased. */
  heldAs?: string;
}

/** A verdict's decision, once any answer of the handler is taken into account. */
export function outcomeOf({ decision, answer }: Verdict): Decision {
  return answer ? (answer.approved ? "allow" : "deny") : decision;
}

/** Why a verdict does not simply allow: the reasons of its deciding rules, and of its answer. */
export function reasonOf({ decision, findings, answer }: Verdict): string {
  const reasons = findings
    .filter((finding) => finding.decision === decision)
    .map(({ rule, reason }) => reason ?? `The rule "${rule}" says so.`);
  return [...new Set(reasons), answer?.reason].filter(Boolean).join(" ");
}

/** What a person or a handler is asked about a verdict. */
export function questionOf(verdict: Verdict): PolicyQuestion {
  const { policy, stage, tool } = verdict;
  return { policy, stage, reason: reasonOf(verdict), ...(tool && { tool }) };
}

export function questionName({ policy, stage, about }: StoredVerdict): string {
  return [stage, policy, about].filter(Boolean).join(":");
}
