import type { MaybePromise } from "../async.js";
import { messageOf } from "../errors.js";
import { dataOf } from "../journal/entry.js";
import type { Scope } from "../journal/scope.js";
import type { Approval } from "../journal/turns.js";
import type { Finding, PolicyQuestion, Stage, Verdict } from "../journal/verdicts.js";
import { canonicalJson, type Json, toJson } from "../json.js";
import { ASK, type Rule, type RuleContext } from "./rule.js";
import { decisionOf, reasonOf } from "./verdict.js";

/** Returns nothing to leave the question to a durable pause. If it throws, the answer is no. */
export type AskHandler<Context = unknown, Metadata = unknown> = (
  question: PolicyQuestion,
  ctx: RuleContext<Context, Metadata>,
) => MaybePromise<boolean | Omit<Approval, "args"> | undefined>;

/** One policy, as each stage is handed it. */
export interface PolicyConfig {
  readonly name: string;
  readonly rules: readonly Rule[];
  readonly onAsk?: AskHandler;
}

/** The data of a `verdict` entry. The rest is what a resumed run needs to go on from it. */
export interface StoredVerdict extends Verdict {
  /** Tells the subjects of one scope apart. */
  about?: string;
  /** What waits for a person's answer. */
  held?: Json;
  /** In place of `held`, once that is erased. */
  heldAs?: string;
}

export function verdictOf({ name }: PolicyConfig, stage: Stage, findings: Finding[]): Verdict {
  return { policy: name, stage, decision: decisionOf(findings), findings };
}

function questionOf(verdict: Verdict, details: Partial<PolicyQuestion>): PolicyQuestion {
  const { policy, stage, tool } = verdict;
  return { policy, stage, reason: reasonOf(verdict), ...(tool && { tool }), ...details };
}

/** The verdict with the handler's answer, if it asks and a handler answers. */
export async function withHandlerAnswer(
  { onAsk }: PolicyConfig,
  verdict: Verdict,
  ctx: RuleContext,
  details: () => MaybePromise<Partial<PolicyQuestion>>,
): Promise<Verdict> {
  if (verdict.decision !== ASK || !onAsk) return verdict;
  const question = questionOf(verdict, await details());
  try {
    const answer = await onAsk(question, ctx);
    if (answer === undefined) return verdict;
    const { approved, reason, by }: Approval = typeof answer === "object" ? answer : { approved: answer };
    return { ...verdict, answer: { approved: approved === true, reason, by } };
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { ...verdict, answer: { approved: false, reason: `The handler failed: ${messageOf(error)}` } };
  }
}

/** What this policy decided about a subject when the scope was visited before. */
export function earlier(scope: Scope, { name }: PolicyConfig, stage: Stage, about?: string) {
  return dataOf<StoredVerdict>(scope, "verdict").findLast(
    (verdict) => verdict.policy === name && verdict.stage === stage && verdict.about === about,
  );
}

/** Adds a verdict to the audit trail, unless an earlier visit to the scope came to just the same. */
export function record(scope: Scope, verdict: StoredVerdict): void {
  const same = canonicalJson(verdict);
  if (dataOf(scope, "verdict").some((stored) => canonicalJson(stored) === same)) return;
  scope.write("verdict", verdict);
  announce(scope, verdict);
}

/** A stream hears only of verdicts that made a difference. */
export function announce(scope: Scope, { about, held, heldAs, ...verdict }: StoredVerdict): void {
  if (verdict.findings.length) scope.emit({ type: "verdict", ...toJson(verdict, "verdict") });
}

export function questionName({ policy, stage, about }: StoredVerdict): string {
  return [stage, policy, about].filter(Boolean).join(":");
}

/** Whether a person approved. It pauses the run until one has answered. */
export function isApproved(scope: Scope, verdict: StoredVerdict, preview: string): boolean {
  const answer = scope.ask(questionName(verdict), questionOf(verdict, {}), "policy", { preview });
  return (answer as unknown as Approval).approved;
}
