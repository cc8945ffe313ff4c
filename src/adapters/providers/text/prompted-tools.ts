import { textOf } from "../../../core/ports/message.js";
import type { Model } from "../../../core/ports/model.js";
import { wrapModel } from "../../../core/ports/model.js";
import { promptedRequest } from "./prompted-request.js";
import { ReplyReader } from "./reply-reader.js";

/**
 * Wraps a model that has no tool calling of its own, so that it can use tools. They are described in the
 * prompt, and calls are read from the reply's text.
 */
export function promptedTools(model: Model): Model {
  return wrapModel(model, async (request, call) => {
    const newReader = () => new ReplyReader(request, call.onDelta, { prompted: true, fencedCalls: true });
    let reader: ReplyReader | undefined;
    const reply = await model.generate(promptedRequest(request), {
      ...call,
      onDelta(type, text) {
        if (type === "thinking") return call.onDelta(type, text);
        reader ??= newReader();
        reader.push(text);
      },
      retry(error, delayMs) {
        reader = undefined;
        return call.retry(error, delayMs);
      },
    });
    if (!reader) {
      reader = newReader();
      reader.push(textOf(reply.parts));
    }
    const parts = [...reply.parts.filter(({ type }) => type !== "text"), ...reader.end()];
    return { ...reply, parts };
  });
}
