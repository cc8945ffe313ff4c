import type { Middleware, TurnContext } from "../agent/middleware.js";
import { checkCounts, VictorError } from "../errors.js";
import { checkOptions } from "../options.js";
import type { Message } from "../ports/message.js";
import type { Model } from "../ports/model.js";
import { compact, compacted, isFresh } from "./compaction.js";
import { withPaging } from "./paging.js";
import { overheadOf, sizeOf } from "./size.js";

export interface FitContextOptions {
  /** In tokens. The default is the model's `contextWindow`. With neither, it compacts when a server refuses a prompt. */
  window?: number;
  /** The longest tool result that is shown at once. The default is a quarter of the window, or else 4,000. */
  pageTokens?: number;
  /** Writes the summaries. The default is the agent's own model. */
  model?: Model;
}

/** Compacting resets the server's cache, so it comes late and frees much. */
const COMPACT_ABOVE = 0.85;
const COMPACT_TO = 0.4;
const DEFAULT_PAGE_TOKENS = 4000;
const MIN_WINDOW = 512;

/** Keeps a thread inside its model's window: pages long tool results, and compacts the prompt when it is full. */
export function fitContext(options: FitContextOptions = {}): Middleware {
  checkOptions("fitContext()", options, ["window", "pageTokens", "model"]);
  checkCounts(MIN_WINDOW, { window: options.window });
  checkCounts(1, { pageTokens: options.pageTokens });
  const windowOf = (model: Model) => options.window ?? model.contextWindow;

  const shorten = (turn: TurnContext, all: readonly Message[], room: number, thorough = false) => {
    const window = Math.max(room, MIN_WINDOW);
    return compact(turn, all, {
      tokens: window * COMPACT_TO,
      window,
      summariser: options.model ?? turn.model,
      thorough,
    });
  };

  return {
    async model(request, turn, next) {
      const all = request.messages;
      const send = async () => {
        const resetBy = (await isFresh(turn, all)) ? "compaction" : request.resetBy;
        return next({ ...request, messages: await compacted(turn, all), resetBy });
      };
      const size = async () => sizeOf(await compacted(turn, all));

      if (!windowOf(turn.model)) await turn.model.load?.(turn);
      const window = windowOf(turn.model) ?? Infinity;
      const forReply = Math.min(request.maxOutputTokens ?? 0, window / 2);
      const room = Math.min(window * COMPACT_ABOVE, window - forReply) - overheadOf(request);
      if ((await size()) > Math.max(room, MIN_WINDOW)) await shorten(turn, all, room);
      try {
        return await send();
      } catch (error) {
        if (!(error instanceof VictorError && error.code === "context_overflow")) throw error;
        // The window is unknown or the guess was low. All that is known is that this much was too much.
        await shorten(turn, all, Math.min(room, await size()));
        return send();
      }
    },

    tool(call, turn, next) {
      const window = windowOf(turn.model);
      return withPaging(
        call,
        turn,
        () => next(call),
        options.pageTokens ?? (window ? window / 4 : DEFAULT_PAGE_TOKENS),
      );
    },

    async compact(turn) {
      const size = sizeOf(await compacted(turn, turn.messages));
      await shorten(
        turn,
        turn.messages,
        Math.min(size, (windowOf(turn.model) ?? Infinity) * COMPACT_ABOVE),
        true,
      );
    },
  };
}
