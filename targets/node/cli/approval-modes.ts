import type { Middleware } from "../../../src/core/agent/middleware.js";
import { onlyReads, type Tool } from "../../../src/core/agent/tool.js";
import type { RunContext } from "../../../src/core/journal/context.js";
import { policy } from "../../../src/core/policy/policy.js";
import { DENY } from "../../../src/core/policy/rule.js";

export const APPROVAL_MODES = ["ask", "allow all", "read only"];

/** The mode of a thread at this moment. */
export type ModeOf = (thread: string) => string;

/**
 * A turn follows a stricter mode from its next call. A looser one waits for the next turn, since the key
 * that goes from `ask` to `read only` passes `allow all`.
 */
export function stricter(...modes: (string | undefined)[]): string {
  return ["read only", "ask"].find((mode) => modes.includes(mode)) ?? "allow all";
}

/** The tool, which does not ask while all is allowed. */
export function askingBy(modeOf: ModeOf, tool: Tool): Tool {
  const { needsApproval } = tool;
  if (!needsApproval) return tool;
  return {
    ...tool,
    needsApproval: (input: never, ctx: RunContext) =>
      modeOf(ctx.thread) !== "allow all" && (needsApproval === true || needsApproval(input, ctx)),
  };
}

/** As a policy it binds subagents too, and judges a call again once that is approved. */
export function readOnlyBy(modeOf: ModeOf): Middleware {
  return policy([
    {
      name: "readOnly",
      toolCall: ({ tool }, ctx) =>
        modeOf((ctx as RunContext).thread) === "read only" && !onlyReads(tool)
          ? { decision: DENY, reason: `The user chose read only, so ${tool.name} may not be used.` }
          : undefined,
    },
  ]);
}

/** The agent may only read, and is asked for a plan in place of the work. */
export function planning(): Middleware[] {
  const advice =
    "[For this message, change nothing. Read what you need, and answer with a short plan in numbered steps.]";
  return [readOnlyBy(() => "read only"), { perceive: () => advice }];
}
