// How middleware puts its decisions on record, and has a person confirm them.

import type { MaybePromise } from "../async.js";
import { invalidArgument } from "../errors.js";
import { type RunContext, scopeOf } from "../journal/context.js";
import { dataOf } from "../journal/entry.js";
import type { Scope } from "../journal/scope.js";
import type { Approval } from "../journal/turns.js";
import {
  type Decision,
  outcomeOf,
  questionName,
  questionOf,
  reasonOf,
  type StoredVerdict,
  type Verdict,
} from "../journal/verdicts.js";
import { canonicalJson, type Json, toJson } from "../json.js";
import { checkOptions } from "../options.js";

const DECISIONS: readonly Decision[] = ["allow", "deny", "ask"];

/**
 * A middleware's decision to allow, deny or ask a person. Explain it with a `reason`, or, if several rules
 * took part, with their `findings`.
 */
export interface Judgement extends Partial<Pick<Verdict, "findings" | "answer">> {
  decision: Decision;
  /** Why it was decided. This is stored and shown, so do not quote the sensitive text that you found. */
  reason?: string;
}

/** Says which middleware made a decision, and about which input, call, result or reply. */
export interface VerdictSubject extends Pick<Verdict, "policy" | "stage" | "tool" | "callId"> {
  /** If one hook judges several things, a text that tells them apart, such as a digest of each. */
  about?: string;
}

export function verdictOf(subject: VerdictSubject, judgement: Judgement): StoredVerdict {
  const { policy, stage, tool, callId, about } = subject;
  const { decision, reason, answer } = judgement;
  if (!DECISIONS.includes(decision))
    throw invalidArgument(`A decision is "allow", "deny" or "ask", not ${JSON.stringify(decision)}.`);
  const { findings = decision === "allow" && !reason ? [] : [{ rule: policy, decision, reason }] } =
    judgement;
  return { policy, stage, decision, findings, tool, callId, about, answer };
}

/**
 * Adds a middleware's decision to the audit trail, and sends it to the stream as a `verdict` event. If this
 * call or hook has already recorded the same verdict, as before a pause, nothing is added.
 */
export function recordVerdict(ctx: RunContext, verdict: VerdictSubject & Judgement): void {
  record(scopeOf(ctx), verdictOf(verdict, verdict));
}

/**
 * Returns the latest verdict that this call or hook recorded on a subject, even before a pause or a crash.
 * Use it to avoid judging the same thing again on resume.
 */
export function earlierVerdict(ctx: RunContext, subject: VerdictSubject): Verdict | undefined {
  return dataOf<StoredVerdict>(scopeOf(ctx), "verdict").findLast(
    ({ policy, stage, about }) =>
      policy === subject.policy && stage === subject.stage && about === subject.about,
  );
}

/**
 * What the `work` function of `review()` returns: a value, and the decision about it. With no decision, the
 * value passes and nothing is recorded.
 */
export interface Judged<Value> extends Partial<Judgement> {
  /** The tool's result or the model's reply that was judged. */
  value: Value;
  /** What a person is shown, if the decision is to ask. */
  preview?: string;
}

/** What `review()` resolves with: whether the value may be used and, if not, the reason. */
export type Reviewed<Value> =
  | { passed: true; value: Value }
  | { passed: false; reason: string /** Absent if it was held, and has since been erased. */; value?: Value };

/**
 * Lets middleware judge a tool's result or a model's reply. `work` produces the value and the decision, and
 * this records the verdict. If the decision is `ask`, the run pauses for a person. The value is then kept
 * outside the journal until the turn ends, so `work` does not run again on resume.
 */
export async function review<Value>(
  ctx: RunContext,
  subject: VerdictSubject,
  work: () => MaybePromise<Judged<Value>>,
): Promise<Reviewed<Value>> {
  const scope = scopeOf(ctx);
  const conclude = (verdict: StoredVerdict, value: Value | undefined, preview?: string): Reviewed<Value> => {
    const outcome = verdict.heldAs ? "deny" : outcomeOf(verdict);
    if (outcome === "allow" || (outcome === "ask" && isApproved(scope, verdict, preview)))
      return { passed: true, value: value as Value };
    scope.remarks = undefined;
    return { passed: false, reason: reasonOf(verdict), value };
  };

  const waiting: StoredVerdict | undefined = earlierVerdict(ctx, subject);
  // A reply that is gone can be asked for again, but a call must not run twice.
  if (waiting?.held !== undefined || (waiting?.heldAs && subject.stage === "toolResult"))
    return conclude(waiting, waiting.held as Value);

  const judged = await work();
  checkOptions("What a review's work returned", judged, [
    "value",
    "preview",
    "decision",
    "reason",
    "findings",
    "answer",
  ]);
  const { value, preview, ...judgement } = judged;
  if (judgement.decision === undefined && judgement.reason === undefined) return { passed: true, value };
  const verdict = verdictOf(subject, judgement as Judgement);
  if (outcomeOf(verdict) === "ask") verdict.held = (value ?? null) as Json;
  record(scope, verdict);
  return conclude(verdict, value, preview);
}

function record(scope: Scope, verdict: StoredVerdict): void {
  const same = canonicalJson(verdict);
  if (dataOf(scope, "verdict").some((stored) => canonicalJson(stored) === same)) return;
  scope.write("verdict", verdict);
  announceVerdict(scope, verdict);
}

export function announceVerdict(scope: Scope, { about, held, heldAs, ...verdict }: StoredVerdict): void {
  scope.emit({ type: "verdict", ...toJson(verdict, "verdict") });
}

/** Whether a person approved. It pauses the run until one has answered. */
export function isApproved(scope: Scope, verdict: StoredVerdict, preview: string | undefined): boolean {
  const answer = scope.ask(questionName(verdict), questionOf(verdict), "policy", { preview });
  return (answer as unknown as Approval).approved;
}
