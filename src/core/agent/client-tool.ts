import { type RunContext, scopeOf } from "../journal/context.js";
import { isPlainObject, type Json } from "../json.js";

/** What a tool with no `execute` does: it pauses the run, and the answer is its result. */
export async function askClient(tool: string, ctx: RunContext): Promise<Json> {
  const scope = scopeOf(ctx);
  const answer = scope.ask("tool", { tool, args: await scope.argumentsOfCall?.() }, "tool");
  if (isPlainObject(answer) && typeof answer.toolError === "string") throw new Error(answer.toolError);
  return answer;
}
