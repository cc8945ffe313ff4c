import { Agent } from "../agent/agent.js";
import { type CompactingOptions, compacting, MIN_WINDOW } from "../agent/compaction/compacting.js";
import type { Middleware } from "../agent/middleware.js";
import { checkCounts } from "../errors.js";
import { checkOptions } from "../options.js";
import { withPaging } from "./paging.js";

export interface FitContextOptions extends CompactingOptions {
  /** The longest tool result that is shown at once. The default is a quarter of the window, or else 4,000. */
  pageTokens?: number;
}

const DEFAULT_PAGE_TOKENS = 4000;

/** Keeps a thread inside its model's window: pages long tool results, and compacts the prompt when it is full. */
export function fitContext(options: FitContextOptions = {}): Middleware {
  checkOptions("fitContext()", options, ["window", "pageTokens", "model"]);
  checkCounts(MIN_WINDOW, { window: options.window });
  checkCounts(1, { pageTokens: options.pageTokens });
  return {
    ...compacting(options, Agent),
    tool(call, turn, next) {
      const window = options.window ?? turn.model.contextWindow;
      const pageTokens = options.pageTokens ?? (window ? window / 4 : DEFAULT_PAGE_TOKENS);
      return withPaging(call, turn, () => next(call), pageTokens);
    },
  };
}
