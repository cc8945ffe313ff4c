import type { InputData } from "../agent/session.js";
import type { Turn } from "../agent/turn.js";
import { type Draft, dataOf } from "../journal/entry.js";
import { Halt } from "../journal/scope.js";
import { latestTurnOf } from "../journal/turns.js";
import type { Verdict } from "../journal/verdicts.js";
import { textOf } from "../ports/message.js";
import { announce, isApproved, type PolicyConfig, verdictOf, withHandlerAnswer } from "./decisions.js";
import { judgeParts } from "./parts.js";
import { ALLOW, ASK, DENY, type RuleContext } from "./rule.js";
import { outcomeOf } from "./verdict.js";

/** Judges input before it is stored: what is redacted or denied never reaches the store. */
export async function admit(config: PolicyConfig, drafts: Draft[], ctx: RuleContext): Promise<Draft[]> {
  const input = drafts.at(-1)?.[1] as InputData;
  const given = input.held ?? input.parts;
  if (!given.length || !config.rules.some((rule) => rule.request)) return drafts;

  const { subject: parts, findings } = await judgeParts(config.rules, "request", given, ctx);
  const verdict = await withHandlerAnswer(config, verdictOf(config, "request", findings), ctx, () => ({
    preview: textOf(parts),
  }));
  const outcome = outcomeOf(verdict);
  const passes = outcome === ALLOW && !input.held;
  const held = passes || outcome === DENY ? undefined : parts;
  return [
    ...drafts.slice(0, -1),
    ["verdict", verdict],
    ["agent.input", { ...input, parts: passes ? parts : [], held }],
  ];
}

/** Acts on what every policy has said of this turn's input. */
export function release(turn: Turn): void {
  const { scope } = turn;
  const own = latestTurnOf(scope);
  const verdicts = dataOf<Verdict>(own, "verdict");
  if (
    !own.entries.some(({ type }) => type === "run.resume" || type === "interrupt" || type === "agent.reply")
  )
    for (const verdict of verdicts) announce(scope, verdict);

  const inputs = dataOf<InputData>(own, "agent.input");
  if (!inputs.length || inputs.some(({ parts }) => parts.length)) return;
  const { held } = inputs[0] as InputData;
  if (!held) throw new Halt("denied");
  // Each turn asks in a scope of its own, or an answer would cover the next input too.
  const asking = turn.child(`request@${turn.session.turns}`);
  for (const verdict of verdicts)
    if (outcomeOf(verdict) === ASK && !isApproved(asking, verdict, textOf(held))) throw new Halt("denied");
  turn.record("agent.input", { parts: held });
}
