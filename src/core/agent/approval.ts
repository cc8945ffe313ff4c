import type { RunContext } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import type { Approval, ApprovalRequest } from "../journal/turns.js";
import { canonicalJson, type Json } from "../json.js";
import type { ToolCall } from "./middleware.js";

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

/**
 * Returns nothing if the call may run, and what to tell the model if it was refused. Pauses the run if
 * nobody has decided. A call that was once asked about needs its answer, whatever the tool says now.
 */
export async function refusalOf(
  { id, tool, args }: ToolCall,
  input: never,
  scope: Scope,
  ctx: RunContext,
): Promise<string | undefined> {
  const asked = askedIn(scope);
  const refusal = asked.find(({ answer }) => answer?.approved === false)?.answer;
  if (refusal) return `The user declined this call${refusal.reason ? `: ${refusal.reason}` : "."}`;

  const { needsApproval, preview } = tool;
  if (
    !asked.length &&
    !(typeof needsApproval === "function" ? await needsApproval(input, ctx) : needsApproval)
  ) {
    return undefined;
  }
  const call = canonicalJson([tool.name, args]);
  const index = asked.findIndex(
    ({ request, answer }) => canonicalJson([request.tool, answer?.args ?? request.args]) === call,
  );
  const request = asked[index]?.request ?? {
    callId: id,
    tool: tool.name,
    args,
    reason: tool.approvalReason,
    preview: await preview?.(input, ctx),
  };
  scope.ask(nameOf(index < 0 ? asked.length : index), request, "approval");
  return undefined;
}
