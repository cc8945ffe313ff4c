import type { RunContext } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import { TRIAL_REASON } from "../journal/trial.js";
import type { Approval, ApprovalRequest } from "../journal/turns.js";
import type { Json } from "../json.js";
import { hasDefaultsOf, inputAsShown, same, withDefaults } from "./defaults.js";
import type { ToolCall, ToolOutcome } from "./middleware.js";
import { validate } from "./schema.js";
import { onlyReads } from "./tool.js";

interface Asked {
  request: ApprovalRequest;
  answer?: Approval;
}

const nameOf = ({ run: { journal } }: Scope, index: number) =>
  `approval${index || ""}${journal.trial ? `:${journal.trial.id}` : ""}`;

/** A call is asked about again whenever its final arguments differ from all that were approved. */
function askedIn(scope: Scope): Asked[] {
  const asked: Asked[] = [];
  for (;;) {
    const question = scope.question(nameOf(scope, asked.length));
    if (!question) return asked;
    asked.push({
      request: question.interrupt.value as ApprovalRequest,
      answer: question.answer as unknown as Approval,
    });
  }
}

/** The arguments that an approver last put in place of the model's. */
export function editedArguments(scope: Scope): Json | undefined {
  return askedIn(scope).findLast(({ answer }) => answer?.approved && answer.args !== undefined)?.answer?.args;
}

/** The input to run the call with, or its outcome if it is not to run. */
type Consent = { input: never; outcome?: undefined } | { outcome: ToolOutcome };

export const DECLINED = "The user declined this call";

/**
 * Gets consent for a call that needs it, and pauses the run if nobody has decided. A call that was once asked
 * about needs its answer, whatever the tool says now.
 */
export async function consentTo(
  call: ToolCall,
  input: never,
  scope: Scope,
  ctx: RunContext,
): Promise<Consent> {
  const asked = askedIn(scope);
  const declined = asked.find(({ answer }) => answer?.approved === false)?.answer;
  if (declined)
    return {
      outcome: { output: DECLINED + (declined.reason ? `: ${declined.reason}` : "."), isError: true },
    };
  const { output } = asked.at(-1)?.answer ?? {};
  if (output !== undefined) return { outcome: { output } };

  const { id, tool } = call;
  const { needsApproval, preview } = tool;
  const isTrial = !!scope.run.journal.trial || undefined;
  const isRepeat = isTrial && !onlyReads(tool);
  if (
    !asked.length &&
    !isRepeat &&
    !(typeof needsApproval === "function" ? await needsApproval(input, ctx) : needsApproval)
  ) {
    return { input };
  }
  const current = await withDefaults(tool.input, call.args, input);
  for (const [index, earlier] of asked.entries()) {
    const covered = await coveredBy(earlier, call, current, input);
    if (!covered) continue;
    scope.ask(nameOf(scope, index), earlier.request, "approval");
    return { input: covered.input as never };
  }
  const request: ApprovalRequest = {
    callId: id,
    tool: tool.name,
    args: current,
    reason: tool.approvalReason ?? (isRepeat ? TRIAL_REASON : undefined),
    isTrial,
    preview: await preview?.(input, ctx),
  };
  scope.ask(nameOf(scope, asked.length), request, "approval");
  return { input };
}

/** The call's input, if an earlier question showed all of its values. `current` is its arguments with defaults. */
async function coveredBy(
  { request, answer }: Asked,
  { tool, args }: ToolCall,
  current: Json,
  input: unknown,
) {
  if (request.tool !== tool.name) return undefined;
  if (answer?.args !== undefined)
    return same(answer.args, args) && hasDefaultsOf(args, current, request.args) ? { input } : undefined;
  if (same(request.args, current)) return { input };
  return inputAsShown(tool.input, { args, current, shown: request.args });
}

/**
 * Returns the text that a tool's `preview` would show to whoever approves this call, or `undefined` if the
 * tool has no `preview`. It throws if the call's arguments are invalid.
 */
export async function previewOf({ tool, args }: ToolCall, ctx: RunContext): Promise<string | undefined> {
  const { value, problem } = await validate(tool.input, args);
  if (problem !== undefined) throw new Error(`Invalid arguments: ${problem}`);
  return tool.preview?.(value as never, ctx);
}
