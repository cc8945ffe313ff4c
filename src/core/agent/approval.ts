import type { RunContext } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import type { Approval, ApprovalRequest } from "../journal/turns.js";
import type { Json } from "../json.js";
import { hasDefaultsOf, inputAsShown, same, withDefaults } from "./defaults.js";
import type { ToolCall } from "./middleware.js";
import { validate } from "./schema.js";

interface Asked {
  request: ApprovalRequest;
  answer?: Approval;
}

const nameOf = (index: number) => `approval${index || ""}`;

/** A call is asked about again whenever its final arguments differ from all that were approved. */
function askedIn(scope: Scope): Asked[] {
  const asked: Asked[] = [];
  for (;;) {
    const question = scope.question(nameOf(asked.length));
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

/** The input to run the call with, or what to tell the model. */
type Consent = { input: never; refusal?: undefined } | { refusal: string };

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
    return { refusal: `The user declined this call${declined.reason ? `: ${declined.reason}` : "."}` };

  const { id, tool } = call;
  const { needsApproval, preview } = tool;
  if (
    !asked.length &&
    !(typeof needsApproval === "function" ? await needsApproval(input, ctx) : needsApproval)
  ) {
    return { input };
  }
  const current = await withDefaults(tool.input, call.args, input);
  for (const [index, earlier] of asked.entries()) {
    const covered = await coveredBy(earlier, call, current, input);
    if (!covered) continue;
    scope.ask(nameOf(index), earlier.request, "approval");
    return { input: covered.input as never };
  }
  const request: ApprovalRequest = {
    callId: id,
    tool: tool.name,
    args: current,
    reason: tool.approvalReason,
    preview: await preview?.(input, ctx),
  };
  scope.ask(nameOf(asked.length), request, "approval");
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
