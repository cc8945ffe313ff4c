import { mayRetry } from "../../core/agent/attempt.js";
import type { Middleware, TurnContext } from "../../core/agent/middleware.js";
import { VictorError } from "../../core/errors.js";
import { type ReplyPart, textOf } from "../../core/ports/message.js";
import {
  type ModelCall,
  type ModelReply,
  type ModelRequest,
  sumUsage,
  type Usage,
  wrapModel,
} from "../../core/ports/model.js";

/** Makes another reply to the same request. With no parts, the first one stands. */
export type Remedy = (
  request: ModelRequest,
  call: ModelCall,
) => Promise<{ parts: ReplyPart[]; usage?: Usage }>;

/** Middleware that looks at each reply before it is stored, and replaces it if there is a remedy for it. */
export function secondTry(
  remedyFor: (reply: ModelReply, turn: TurnContext) => Remedy | undefined,
): Middleware {
  return {
    model(request, turn, next) {
      const watched = wrapModel(turn.model, async (sent, call) => {
        const reply = await turn.model.generate(sent, call);
        const remedy = reply.finish === "stop" && !sent.output && remedyFor(reply, turn);
        if (!remedy) return reply;
        const second = await remedy(sent, { ...call, onDelta() {} });
        const usage = sumUsage([reply.usage, second.usage ?? []].flat());
        // Text has been streamed, and only a retry takes that back.
        const astray = new VictorError("off_task", "The reply did not do what was asked.");
        const replaces = second.parts.length > 0 && (!textOf(reply.parts) || (await mayRetry(call, astray)));
        return { ...reply, usage, parts: replaces ? second.parts : reply.parts };
      });
      return next(request, watched);
    },
  };
}
