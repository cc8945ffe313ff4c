import type { ToolCall, ToolOutcome, TurnContext } from "../agent/middleware.js";
import { portsOf } from "../agent/ports.js";
import { validate } from "../agent/schema.js";
import { resultText, usageOf } from "../agent/session.js";
import type { Tool } from "../agent/tool.js";
import { shownOf } from "../agent/tool-calls.js";
import { digestOf } from "../digest.js";
import { scopeOf } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import type { Json } from "../json.js";
import { numberOf } from "./call-numbers.js";
import {
  earlier,
  isApproved,
  type PolicyConfig,
  record,
  type StoredVerdict,
  verdictOf,
  withHandlerAnswer,
} from "./decisions.js";
import { ALLOW, ASK, type CheckedCall, DENY } from "./rule.js";
import { judge, outcomeOf, reasonOf } from "./verdict.js";

/** Judges a call, lets it run if it may, and judges its result. `owner` is the run that has the policy. */
export async function guardCall(
  config: PolicyConfig,
  owner: Scope,
  call: ToolCall,
  turn: TurnContext,
  next: (call: ToolCall) => Promise<ToolOutcome>,
): Promise<ToolOutcome> {
  const scope = scopeOf(turn);
  const waiting = earlier(scope, config, "toolResult");
  if (waiting?.held) return disclose(scope, waiting, waiting.held as unknown as ToolOutcome);
  if (waiting?.heldAs) return withheld(scope, waiting);

  const ports = call.tool.ports && portsOf(turn, call.tool.ports);
  const nth = numberOf(owner, scope, call.tool);
  const checked: CheckedCall = { ...call, nth, ports, usage: () => usageOf(owner) };
  const { subject, findings } = await judge(config.rules, "toolCall", checked, turn);
  const { id, tool, args } = subject;
  if (subject.ports !== ports) scope.ports = subject.ports;
  const about = findings.length ? await digestOf(args) : undefined;
  let verdict: StoredVerdict = {
    ...verdictOf(config, "toolCall", findings),
    tool: tool.name,
    callId: id,
    about,
  };
  // What was asked once, with these arguments, is not put to the handler again.
  const before = earlier(scope, config, "toolCall", about);
  if (verdict.decision === ASK && before?.decision === ASK) verdict = before;
  else
    verdict = await withHandlerAnswer(config, verdict, turn, async () => ({
      args,
      preview: await previewOf(subject, turn),
    }));
  record(scope, verdict);

  const decision = outcomeOf(verdict);
  if (decision === DENY) return { output: `This call is not allowed. ${reasonOf(verdict)}`, isError: true };
  const asking =
    decision === ASK ? { ...tool, needsApproval: true, approvalReason: reasonOf(verdict) } : tool;
  if (!config.rules.some((rule) => rule.toolResult)) return next({ id, tool: asking, args });
  return guardResult(config, { id, tool, args }, await next({ id, tool: muted(asking), args }), turn);
}

async function guardResult(config: PolicyConfig, call: ToolCall, first: ToolOutcome, turn: TurnContext) {
  const shown = shownOf(call.tool, first);
  const { subject, findings } = await judge(config.rules, "toolResult", { ...first, shown, call }, turn);
  // What the model is shown follows a new output, unless a rule set that as well.
  const isStale = subject.output !== first.output && subject.shown === shown;
  const outcome = {
    output: subject.output ?? null,
    shown: isStale ? undefined : subject.shown,
    isError: first.isError,
  };

  const found = { ...verdictOf(config, "toolResult", findings), tool: call.tool.name, callId: call.id };
  const answered = await withHandlerAnswer(config, found, turn, () => ({
    args: call.args,
    preview: textOf(outcome),
  }));
  const verdict = { ...answered, held: outcomeOf(answered) === ASK ? (outcome as Json) : undefined };
  record(scopeOf(turn), verdict);
  return disclose(scopeOf(turn), verdict, outcome);
}

function disclose(scope: Scope, verdict: StoredVerdict, outcome: ToolOutcome): ToolOutcome {
  const decision = outcomeOf(verdict);
  if (decision === ALLOW || (decision === ASK && isApproved(scope, verdict, textOf(outcome)))) return outcome;
  return withheld(scope, verdict);
}

function withheld(scope: Scope, verdict: StoredVerdict): ToolOutcome {
  scope.remarks = undefined;
  return { output: `The call ran, but its result is withheld. ${reasonOf(verdict)}`, isError: true };
}

const textOf = ({ shown, output }: ToolOutcome) => resultText(shown ?? output);

async function previewOf({ tool, args }: ToolCall, turn: TurnContext): Promise<string | undefined> {
  const { value, problem } = await validate(tool.input, args);
  if (problem !== undefined) throw new Error(`Invalid arguments: ${problem}`);
  return tool.preview?.(value as never, turn);
}

/** What a tool emits while it runs, such as a command's output, would get around the rules on its result. */
function muted(tool: Tool): Tool {
  return { ...tool, execute: (input, ctx) => tool.execute(input, { ...ctx, emit() {} }) };
}
