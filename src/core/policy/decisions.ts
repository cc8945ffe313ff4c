import type { MaybePromise } from "../async.js";
import { messageOf } from "../errors.js";
import type { Approval } from "../journal/turns.js";
import {
  type Finding,
  type PolicyQuestion,
  questionOf,
  type Stage,
  type Verdict,
} from "../journal/verdicts.js";
import { ASK, type Rule, type RuleContext } from "./rule.js";
import { decisionOf } from "./verdict.js";

/**
 * A policy's `onAsk` function, which answers at once when a rule wants approval. If it returns `undefined`,
 * the run pauses for a person. If it throws, the answer is no.
 */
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

export function verdictOf({ name }: PolicyConfig, stage: Stage, findings: Finding[]): Verdict {
  return { policy: name, stage, decision: decisionOf(findings), findings };
}

/** The verdict with the handler's answer, if it asks and a handler answers. */
export async function withHandlerAnswer(
  { onAsk }: PolicyConfig,
  verdict: Verdict,
  ctx: RuleContext,
  details: () => MaybePromise<Partial<PolicyQuestion>>,
): Promise<Verdict> {
  if (verdict.decision !== ASK || !onAsk) return verdict;
  const question = { ...questionOf(verdict), ...(await details()) };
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

/** The part of a verdict that a hook returns. */
export const judgementOf = ({ decision, findings, answer }: Verdict) => ({ decision, findings, answer });
