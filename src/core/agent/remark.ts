import { type RunContext, scopeOf } from "../journal/context.js";
import type { Remarks } from "../journal/events.js";

/**
 * Puts what a tool left out, and what to do next, on its `tool_result` event and in the journal. Returns
 * the same as a line to append to the output, since that is all that the model sees.
 */
export function remark(ctx: RunContext, { pruned, hint }: Remarks): string {
  const scope = scopeOf(ctx);
  scope.remarks = { ...scope.remarks, ...(pruned && { pruned }), ...(hint && { hint }) };
  const said = [pruned, hint].filter(Boolean).join(" ");
  return said && `\n[${said}]`;
}
