import { type RunContext, scopeOf } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import type { Workspace } from "./tool.js";

/**
 * Returns the `files` and `shell` that a tool call must use. They are the tool's `own`, unless a path rule
 * has restricted them or a team has given the member a worktree. A tool that declares `ports` must call this
 * in every call.
 */
export function portsOf<Ports extends Workspace>(ctx: RunContext, own: Ports): Ports {
  for (let scope: Scope | undefined = scopeOf(ctx); scope; scope = scope.parent) {
    const { files, shell } = scope.ports ?? {};
    if (scope.ports) return { ...own, files: own.files && files, shell: own.shell && shell };
  }
  return own;
}

/**
 * For a middleware's `tool` hook: makes this call, and all that it runs, use these `files` and `shell` in
 * place of the tool's own. The tool gets them from `portsOf`.
 */
export function replacePorts(ctx: RunContext, ports: Workspace | undefined): void {
  scopeOf(ctx).ports = ports;
}
