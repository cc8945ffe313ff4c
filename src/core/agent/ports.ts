import { type RunContext, scopeOf } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import type { Workspace } from "./tool.js";

/**
 * The ports that a call must work on: the tool's `own`, unless a path rule or a team's worktree has put
 * others in their place. A tool that declares `ports` promises to ask this on every call.
 */
export function portsOf<Ports extends Workspace>(ctx: RunContext, own: Ports): Ports {
  for (let scope: Scope | undefined = scopeOf(ctx); scope; scope = scope.parent) {
    const { files, shell } = scope.ports ?? {};
    if (scope.ports) return { ...own, files: own.files && files, shell: own.shell && shell };
  }
  return own;
}

/** From `tool` middleware: has this call, and all that it runs, work on these ports in place of its tool's own. */
export function replacePorts(ctx: RunContext, ports: Workspace | undefined): void {
  scopeOf(ctx).ports = ports;
}
