import { cached } from "../../../core/cached.js";
import { isPlainObject, tryParseJson } from "../../../core/json.js";
import type { Message, ToolCallPart } from "../../../core/ports/message.js";
import { repairJson } from "../../../core/written-json.js";

/**
 * Returns a function that writes messages as the items of a JSON list. Each is encoded once, however often
 * it is sent. User messages in a row are joined, because many templates refuse them.
 */
export function historyEncoder(
  toWire: (message: Message) => object[],
): (system: string | undefined, messages: readonly Message[]) => string {
  const encoded = new WeakMap<Message, string>();
  return (system, messages) => {
    const items = system ? [JSON.stringify({ role: "system", content: system })] : [];
    let previous: Message | undefined;
    for (let message of messages) {
      if (message.role === "user" && previous?.role === "user") {
        items.pop();
        message = {
          role: "user",
          parts: [...previous.parts, { type: "text", text: "\n\n" }, ...message.parts],
        };
      }
      items.push(cached(encoded, message, () => JSON.stringify(toWire(message)).slice(1, -1)));
      previous = message;
    }
    return items.join();
  };
}

/** A request's body, from its encoded messages and its other fields. */
export function bodyOf(messages: string, fields: object): string {
  return `${JSON.stringify(fields).slice(0, -1)},"messages":[${messages}]}`;
}

/** A call's arguments as they came. Malformed ones would make a server refuse the thread for ever. */
export function replayedArguments(call: ToolCallPart): string {
  const text = repairJson(call.arguments);
  return isPlainObject(tryParseJson(text)) ? text : "{}";
}
