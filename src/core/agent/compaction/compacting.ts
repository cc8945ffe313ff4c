import { VictorError } from "../../errors.js";
import type { Message } from "../../ports/message.js";
import type { Model } from "../../ports/model.js";
import type { Agent } from "../agent.js";
import type { Middleware, TurnContext } from "../middleware.js";
import { compact } from "./compaction.js";
import { isOver, overheadOf, sizeOf } from "./size.js";

/** Compacting resets the server's cache, so it comes late and frees much. */
const COMPACT_ABOVE = 0.85;
const COMPACT_TO = 0.4;
export const MIN_WINDOW = 512;

export interface CompactingOptions {
  /**
   * The size of the context window in tokens. The default is the model's `contextWindow`. If neither is
   * known, the prompt is compacted only when a server refuses it as too long.
   */
  window?: number;
  /** The model that writes the summaries. The default is the agent's own. */
  model?: Model;
}

/**
 * Middleware that shortens the prompt when it is nearly full, or when a server has refused it. An agent writes the
 * summaries. Its class is handed in, since that class uses this by default.
 */
export function compacting(
  options: CompactingOptions,
  agents: typeof Agent,
): Pick<Middleware, "model" | "compact"> {
  const windowOf = (model: Model) => options.window ?? model.contextWindow;

  const shorten = (turn: TurnContext, prompt: readonly Message[], room: number, thorough = false) => {
    const window = Math.max(room, MIN_WINDOW);
    const summariser = options.model ?? turn.model;
    return compact(turn, prompt, { tokens: window * COMPACT_TO, window, summariser, agents, thorough });
  };

  return {
    async model(request, turn, next) {
      if (!windowOf(turn.model)) await turn.model.load?.(turn);
      const window = windowOf(turn.model) ?? Infinity;
      const forReply = Math.min(request.maxOutputTokens ?? 0, window / 2);
      const room = Math.min(window * COMPACT_ABOVE, window - forReply) - overheadOf(request);

      let { messages } = request;
      if (isOver(messages, Math.max(room, MIN_WINDOW))) messages = await shorten(turn, messages, room);
      try {
        return await next({ ...request, messages });
      } catch (error) {
        if (!(error instanceof VictorError && error.code === "context_overflow")) throw error;
        // The window is unknown or the guess was low. All that is known is that this much was too much.
        return next({
          ...request,
          messages: await shorten(turn, messages, Math.min(room, sizeOf(messages))),
        });
      }
    },

    async compact(turn) {
      const room = Math.min(sizeOf(turn.messages), (windowOf(turn.model) ?? Infinity) * COMPACT_ABOVE);
      await shorten(turn, turn.messages, room, true);
    },
  };
}

/** An agent's middleware, with compaction if it has none and its model knows its window, or can learn it. */
export function withCompaction(
  use: readonly Middleware[],
  model: Model,
  agents: typeof Agent,
): readonly Middleware[] {
  if (use.some(({ compact }) => compact) || !(model.contextWindow || model.load)) return use;
  // A summary's request skips the middleware that subagents do not inherit. So this comes after those, and
  // summarises only what they let through.
  const place = use.findLastIndex((middleware) => middleware.model && !middleware.inherit) + 1;
  return use.toSpliced(place, 0, compacting({}, agents));
}
