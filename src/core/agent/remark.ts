import { type RunContext, scopeOf } from "../journal/context.js";
import type { Remarks } from "../journal/events.js";

/**
 * Lets a tool say what it left out of its result, and what to do next. The remarks are stored, and appear on
 * the call's `tool_result` event. The model sees only the output, so append the line that this returns to it.
 */
export function remark(ctx: RunContext, { pruned, hint }: Remarks): string {
  const scope = scopeOf(ctx);
  scope.remarks = { ...scope.remarks, ...(pruned && { pruned }), ...(hint && { hint }) };
  const said = [pruned, hint].filter(Boolean).join(" ");
  return said && `\n[${said}]`;
}
