import { VictorError } from "../errors.js";
import { runChild } from "../journal/child-run.js";
import { type RunContext, scopeOf } from "../journal/context.js";
import type { Json } from "../json.js";
import type { ReplyPart } from "../ports/message.js";
import type { Model } from "../ports/model.js";
import type { Middleware } from "./middleware.js";
import { admitting, agentProgram } from "./program.js";
import { settingsOf } from "./settings.js";
import { TOOL_CALLER } from "./told.js";
import type { Tool } from "./tool.js";

/** Keeps the whole output, with its type, where a model would be shown a trimmed text. */
const wholeOutput: Middleware = {
  async tool(call, _, next) {
    const outcome = await next(call);
    return outcome.isError ? outcome : { ...outcome, shown: { output: outcome.output ?? null } };
  },
};

/** Stands where a model would: it makes one call, and answers with the result. */
function caller(name: string, args: object): Model {
  return {
    ...TOOL_CALLER,
    local: true,
    async generate({ messages }, { onDelta }) {
      onDelta("content", ""); // counts as streaming, so the reply is not shown as text
      const result = messages.flatMap(({ parts }) => [...parts]).find(({ type }) => type === "tool_result");
      const part: ReplyPart = result
        ? { type: "text", text: JSON.stringify(result) }
        : { type: "tool_call", id: "", name, arguments: JSON.stringify(args) };
      return { parts: [part], finish: "stop", usage: { inputTokens: 0, outputTokens: 0 } };
    },
  };
}

/**
 * Calls a tool with no model. It goes through the agent loop all the same, since that is where arguments are
 * validated, approvals are asked for, policy applies and a call that a crash cut off is not repeated.
 */
export async function callTool(
  tool: Tool,
  args: object,
  use: readonly Middleware[],
  options: { parent: RunContext; key: string },
): Promise<Json> {
  const own = settingsOf({ model: caller(tool.name, args), tools: [tool] });
  const settings = { ...own, use: [wholeOutput, ...use], hasNoModel: true };
  const program = agentProgram(settings, { admit: admitting(settings, [{ type: "text", text: tool.name }]) });
  const { status, reason, text } = await runChild(
    scopeOf(options.parent),
    { ...program, announce: undefined },
    options,
  );
  const result = status === "done" ? JSON.parse(text) : { isError: true, text: reason };
  if (result.isError) throw new VictorError("tool_failed", `The tool "${tool.name}" failed: ${result.text}`);
  const shown = JSON.parse(result.text);
  return (shown.result ?? shown).output; // `result` is where it is once an approver edited the arguments
}
