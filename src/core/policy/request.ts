import type { InputReview } from "../agent/middleware.js";
import { textOf, type UserPart } from "../ports/message.js";
import { judgementOf, type PolicyConfig, verdictOf, withHandlerAnswer } from "./decisions.js";
import { judgeParts } from "./parts.js";
import type { RuleContext } from "./rule.js";

export async function judgeInput(
  config: PolicyConfig,
  given: readonly UserPart[],
  ctx: RuleContext,
): Promise<InputReview | undefined> {
  if (!config.rules.some((rule) => rule.request)) return undefined;
  const { subject: parts, findings } = await judgeParts(config.rules, "request", given, ctx);
  const verdict = await withHandlerAnswer(config, verdictOf(config, "request", findings), ctx, () => ({
    preview: textOf(parts),
  }));
  return { parts, policy: config.name, ...judgementOf(verdict) };
}
