import { previewOf } from "../agent/approval.js";
import type { ToolCall, ToolOutcome, TurnContext } from "../agent/middleware.js";
import { portsOf, replacePorts } from "../agent/ports.js";
import { earlierVerdict, type Judged, recordVerdict, review } from "../agent/review.js";
import { resultText } from "../agent/session.js";
import type { Tool } from "../agent/tool.js";
import { shownOf } from "../agent/tool-calls.js";
import { digestOf } from "../digest.js";
import { outcomeOf, reasonOf } from "../journal/verdicts.js";
import { numberOf } from "./call-numbers.js";
import { judgementOf, type PolicyConfig, verdictOf, withHandlerAnswer } from "./decisions.js";
import { ASK, type CheckedCall, DENY } from "./rule.js";
import { judge } from "./verdict.js";

/** Judges a call, lets it run if it may, and judges its result. */
export async function guardCall(
  config: PolicyConfig,
  given: ToolCall,
  turn: TurnContext,
  next: (call: ToolCall) => Promise<ToolOutcome>,
): Promise<ToolOutcome> {
  const subject = {
    policy: config.name,
    stage: "toolResult",
    tool: given.tool.name,
    callId: given.id,
  } as const;
  const reviewed = await review<ToolOutcome>(turn, subject, async () => {
    const { call, verdict } = await judgeCall(config, given, turn);
    const [decision, reason] = [outcomeOf(verdict), reasonOf(verdict)];
    if (decision === DENY) return { value: { output: `This call is not allowed. ${reason}`, isError: true } };
    const tool = decision === ASK ? { ...call.tool, needsApproval: true, approvalReason: reason } : call.tool;
    if (!config.rules.some((rule) => rule.toolResult)) return { value: await next({ ...call, tool }) };
    return judgeResult(config, call, await next({ ...call, tool: muted(tool) }), turn);
  });
  if (reviewed.passed) return reviewed.value;
  return { output: `The call ran, but its result is withheld. ${reviewed.reason}`, isError: true };
}

/** Returns the call as the rules have left it. */
async function judgeCall(config: PolicyConfig, given: ToolCall, turn: TurnContext) {
  const ports = given.tool.ports && portsOf(turn, given.tool.ports);
  const nth = numberOf(turn, given.tool);
  const checked: CheckedCall = { ...given, nth, ports, usage: () => turn.usage(turn.topPath) };
  const { subject, findings } = await judge(config.rules, "toolCall", checked, turn);
  const call = { id: subject.id, tool: subject.tool, args: subject.args };
  if (subject.ports !== ports) replacePorts(turn, subject.ports);

  const about = findings.length ? await digestOf(call.args) : undefined;
  const found = { ...verdictOf(config, "toolCall", findings), tool: call.tool.name, callId: call.id, about };
  // What was asked once, with these arguments, is not put to the handler again.
  const before = earlierVerdict(turn, found);
  const verdict =
    found.decision === ASK && before?.decision === ASK
      ? before
      : await withHandlerAnswer(config, found, turn, async () => ({
          args: call.args,
          preview: await previewOf(call, turn),
        }));
  recordVerdict(turn, verdict);
  return { call, verdict };
}

async function judgeResult(
  config: PolicyConfig,
  call: ToolCall,
  first: ToolOutcome,
  turn: TurnContext,
): Promise<Judged<ToolOutcome>> {
  const shown = shownOf(call.tool, first);
  const { subject, findings } = await judge(config.rules, "toolResult", { ...first, shown, call }, turn);
  // What the model is shown follows a new output, unless a rule set that as well.
  const isStale = subject.output !== first.output && subject.shown === shown;
  const outcome = {
    output: subject.output ?? null,
    shown: isStale ? undefined : subject.shown,
    isError: first.isError,
  };

  const preview = resultText(outcome.shown ?? outcome.output);
  const found = { ...verdictOf(config, "toolResult", findings), tool: call.tool.name };
  const verdict = await withHandlerAnswer(config, found, turn, () => ({ args: call.args, preview }));
  return { value: outcome, preview, ...judgementOf(verdict) };
}

/** What a tool emits while it runs, such as a command's output, would get around the rules on its result. */
function muted(tool: Tool): Tool {
  return { ...tool, execute: (input, ctx) => tool.execute(input, { ...ctx, emit() {} }) };
}
