import { messageOf } from "../errors.js";
import type { Decision, Finding, Stage } from "../journal/verdicts.js";
import { ALLOW, ASK, DENY, type Rule, type RuleContext, type Ruling } from "./rule.js";

export interface Judged<Subject> {
  subject: Subject;
  findings: Finding[];
}

const CHANGEABLE: Record<Stage, readonly string[]> = {
  request: ["text"],
  toolCall: ["args", "ports"],
  toolResult: ["output", "shown"],
  response: ["text"],
};

/** Shows a subject to each rule in order, as the rules before have left it. The first denial ends that. */
export async function judge<Subject extends object>(
  rules: readonly Rule[],
  stage: Stage,
  first: Subject,
  ctx: RuleContext,
): Promise<Judged<Subject>> {
  let subject = first;
  const findings: Finding[] = [];
  for (const rule of rules) {
    const { decision = ALLOW, reason, ...rest } = await rulingOf(rule, stage, subject, ctx);
    const changes = Object.entries(rest).filter(
      ([key, value]) => CHANGEABLE[stage].includes(key) && value !== subject[key as keyof Subject],
    );
    subject = { ...subject, ...Object.fromEntries(changes) };
    const changed = changes.some(([key]) => key !== "ports");
    if (decision !== ALLOW || changed)
      findings.push({ rule: rule.name, decision, ...(reason && { reason }), ...(changed && { changed }) });
    if (decision === DENY) break;
  }
  return { subject, findings };
}

async function rulingOf(rule: Rule, stage: Stage, subject: object, ctx: RuleContext) {
  try {
    const said: Ruling = await rule[stage]?.(subject as never, ctx);
    const ruling = typeof said === "object" && said ? said : { decision: said as Decision | undefined };
    // `false` from a rule that was written as a predicate must not pass as consent.
    if (![ALLOW, DENY, ASK, undefined].includes(ruling.decision))
      throw new Error(`${ruling.decision} is none of ALLOW, DENY and ASK`);
    // A rule may return its subject with changes. Any other key would be a decision or a redaction that is lost.
    const known = ["decision", "reason", ...CHANGEABLE[stage]];
    const stray = Object.keys(ruling).find((key) => !known.includes(key) && !(key in subject));
    if (stray) throw new Error(`its answer has "${stray}", and may have only ${known.join(", ")}`);
    return ruling;
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { decision: DENY, reason: `The rule failed: ${messageOf(error)}` } as const;
  }
}

export function decisionOf(findings: readonly Finding[]): Decision {
  const said = (decision: Decision) => findings.some((finding) => finding.decision === decision);
  return said(DENY) ? DENY : said(ASK) ? ASK : ALLOW;
}
