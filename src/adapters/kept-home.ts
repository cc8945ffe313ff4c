import type { Tool } from "../core/agent/tool.js";
import { VictorError } from "../core/errors.js";
import type { RunContext } from "../core/journal/context.js";

/**
 * The tool, which refuses a local-only thread wherever it `canSend`. The preview refuses too, so that nobody is
 * asked about a call that cannot run.
 */
export function keptHome(tool: Tool, canSend: (ctx: RunContext) => boolean): Tool {
  const check = (ctx: RunContext) => {
    if (!ctx.isLocalOnly() || !canSend(ctx)) return;
    const problem = `The thread has local-only data, and ${tool.name} could send it out, so it did not run.`;
    throw new VictorError("local_only", problem);
  };
  return {
    ...tool,
    preview(input, ctx) {
      check(ctx);
      return tool.preview?.(input, ctx) ?? `${tool.name} ${JSON.stringify(input)}`;
    },
    execute(input, ctx) {
      check(ctx);
      return tool.execute(input, ctx);
    },
  };
}
