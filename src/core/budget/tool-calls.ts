import type { Middleware } from "../agent/middleware.js";
import { checkCounts } from "../errors.js";

/** Refuses the tool calls of a run past `limit`, with those of every agent below it. */
export function toolCallLimit(limit: number): Middleware {
  checkCounts(0, { limit });
  return {
    inherit: true,
    async tool(call, turn, next) {
      const key = `victor.calls:${turn.topPath}:${limit}`;
      const used = await turn.state("workflow").update<number>(key, (count = 0) => count + 1);
      if (used <= limit) return next(call);
      return { output: `All ${limit} tool calls are used. Answer with what you have.`, isError: true };
    },
  };
}
