// What hooks return and pass on. A slip in plain JavaScript must not run a call that was meant to be held back.
import { invalidArgument } from "../errors.js";
import { checkOptions, checkSpelling } from "../options.js";
import type { ModelReply } from "../ports/model.js";
import type { ToolCall, ToolOutcome } from "./middleware.js";
import { TOOL_FIELDS } from "./tool.js";

const OUTCOME = ["output", "shown", "isError"];

export function checkedCall(call: ToolCall): ToolCall {
  checkOptions("A tool hook's next()", call, ["id", "tool", "args"], {
    needsApproval: "Set it on the tool: next({ ...call, tool: { ...call.tool, needsApproval: true } }).",
  });
  if (!call?.tool) throw invalidArgument("A tool hook must pass the call on: next(call).");
  checkSpelling(`Tool "${call.tool.name}"`, Object.keys(call.tool), TOOL_FIELDS);
  return call;
}

export function checkedOutcome(outcome: ToolOutcome): ToolOutcome {
  const keys = Object.keys(outcome ?? {});
  if (!keys.some((key) => OUTCOME.includes(key)))
    throw invalidArgument("A tool hook must return what next(call) gave, or { output, isError }.");
  checkSpelling("A tool hook's result", keys, OUTCOME);
  return outcome;
}

export function checkedReply(reply: ModelReply): ModelReply {
  if (Array.isArray(reply?.parts)) return reply;
  throw invalidArgument("A model hook must return what next(request) gave, or a reply with `parts`.");
}
