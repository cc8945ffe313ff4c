// What a policy leaves in a thread and on its stream.
import type { Json } from "../json.js";

/** What a rule or a policy says about something: let it through, refuse it, or ask a person first. */
export type Decision = "allow" | "deny" | "ask";
/** What a policy judges: an input, a call, its result or a reply. */
export type Stage = "request" | "toolCall" | "toolResult" | "response";

/**
 * The record of what one policy decided about one input, call, result or reply. It never holds their text.
 */
export interface Verdict {
  /** The name of the policy or middleware that decided. */
  policy: string;
  stage: Stage;
  decision: Decision;
  /** What each rule said that denied, asked or changed something. */
  findings: Finding[];
  /** The name of the tool, if a call or its result was judged. */
  tool?: string;
  /** The id of the tool call. */
  callId?: string;
  /** What `onAsk` answered, if it did. The answer to a pause is an entry of its own. */
  answer?: { approved: boolean; reason?: string; by?: string };
}

/** What one rule said, as part of a policy's `Verdict`. */
export interface Finding {
  /** The name of the rule. */
  rule: string;
  decision: Decision;
  reason?: string;
  /** Whether the rule rewrote what it saw. */
  changed?: boolean;
}

/** What a person, or a policy's `onAsk` handler, is asked when a rule wants approval. */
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

/**
 * Returns a verdict's final decision. If the policy's `onAsk` has answered, that is `allow` or `deny` in
 * place of `ask`.
 */
export function outcomeOf({ decision, answer }: Verdict): Decision {
  return answer ? (answer.approved ? "allow" : "deny") : decision;
}

/**
 * Returns one text that explains a verdict: the reasons of the rules that decided it, and that of any answer.
 */
export function reasonOf({ decision, findings, answer }: Verdict): string {
  const reasons = findings
    .filter((finding) => finding.decision === decision)
    .map(({ rule, reason }) => reason ?? `The rule "${rule}" says so.`);
  return [...new Set(reasons), answer?.reason].filter(Boolean).join(" ");
}

/** Makes the question to put to a person or a handler about a verdict whose decision is `ask`. */
export function questionOf(verdict: Verdict): PolicyQuestion {
  const { policy, stage, tool } = verdict;
  return { policy, stage, reason: reasonOf(verdict), ...(tool && { tool }) };
}

export function questionName({ policy, stage, about }: StoredVerdict): string {
  return [stage, policy, about].filter(Boolean).join(":");
}
