// Tools that reach past the workspace ask first, and do not run on a local-only thread.
import { keptHome } from "../adapters/kept-home.js";
import { portsOf } from "../core/agent/ports.js";
import { effectsOf, type Tool } from "../core/agent/tool.js";
import type { RunContext } from "../core/journal/context.js";
import type { Shell } from "../core/ports/shell.js";
import { notingTouched } from "./files/touched.js";
import type { ToolOptions } from "./options.js";

/** Whether a command can neither leave the workspace nor reach a network. */
export function isSealed(shell: Shell | undefined): boolean {
  return !shell || (!!shell.confined && !!shell.offline);
}

/** The tool, which asks first unless `needsApproval` is false, and refuses a local-only thread. */
export function sendingOut(options: ToolOptions, tool: Tool): Tool {
  return { ...keptHome(tool, () => true), needsApproval: options.needsApproval ?? true };
}

/**
 * Gives a tool of your own that runs programs the safeguards of the built-in ones. Unless the shell in its
 * `ports` is a sandbox with no network, each call needs approval, except where `needsApproval` is false. If
 * the shell has a network, the tool refuses a local-only thread.
 */
export function runningPrograms({ needsApproval }: ToolOptions, tool: Tool): Tool {
  const shellOf = (ctx: RunContext) => portsOf(ctx, tool.ports ?? {}).shell;
  const own = tool.needsApproval;
  return {
    ...keptHome(effectsOf(tool).includes("write") ? notingTouched(tool) : tool, (ctx) => {
      const shell = shellOf(ctx);
      return !!shell && !shell.offline;
    }),
    needsApproval:
      needsApproval === false || own === true
        ? own
        : async (input, ctx) => !isSealed(shellOf(ctx)) || (!!own && (await own(input, ctx))),
  };
}
