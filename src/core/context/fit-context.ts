import { Agent } from "../agent/agent.js";
import { type CompactingOptions, compacting, MIN_WINDOW } from "../agent/compaction/compacting.js";
import type { Middleware } from "../agent/middleware.js";
import { checkCounts } from "../errors.js";
import { checkOptions } from "../options.js";
import { withPaging } from "./paging.js";

/**
 * The options of `fitContext()`, which set when a prompt is summarised and a tool's result is split into
 * pages.
 */
export interface FitContextOptions extends CompactingOptions {
  /**
   * The most tokens of a tool's result that the model is shown at once. The default is a quarter of the
   * window, or 4,000 if the window is not known.
   */
  pageTokens?: number;
}

const DEFAULT_PAGE_TOKENS = 4000;

/**
 * Middleware that keeps a thread inside its model's context window. It shows long tool results a page at a
 * time, and replaces older messages with a summary when the prompt is nearly full.
 */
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
