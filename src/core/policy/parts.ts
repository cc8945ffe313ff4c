import type { Finding } from "../journal/verdicts.js";
import { type Part, textOf } from "../ports/message.js";
import type { Rule, RuleContext } from "./rule.js";
import { type Judged, judge } from "./verdict.js";

/** Judges a message's text as one, so that a pattern cannot hide between two parts, and its thinking likewise. */
export async function judgeParts<P extends Part>(
  rules: readonly Rule[],
  stage: "request" | "response",
  given: readonly P[],
  ctx: RuleContext,
): Promise<Judged<readonly P[]>> {
  let parts = given;
  const findings: Finding[] = [];
  for (const type of ["thinking", "text"] as const) {
    const text = textOf(parts, type);
    if (!text && (type === "thinking" || stage === "response")) continue;
    const judged = await judge(rules, stage, { text }, ctx);
    findings.push(...judged.findings);
    if (judged.subject.text === text) continue;
    // A signature in `providerData` would not fit the new text, so the part is made anew.
    const first = Math.max(
      parts.findIndex((part) => part.type === type),
      0,
    );
    const others = parts.filter((part) => part.type !== type);
    parts = others.toSpliced(first, 0, { type, text: judged.subject.text } as P);
  }
  return { subject: parts, findings };
}
