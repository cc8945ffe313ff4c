import { type RunContext, scopeOf } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";

/** The run of the topmost agent that an inherited middleware binds. */
export function ownerOf(ctx: RunContext, middleware: object): Scope {
  let scope = scopeOf(ctx);
  while (scope.parent && scope.environment.inheritedMiddleware?.includes(middleware)) scope = scope.parent;
  return scope;
}
