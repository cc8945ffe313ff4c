import { getOrCreate } from "../../../core/get-or-create.js";
import type { Message } from "../../../core/ports/message.js";

/** The items of a JSON list, as text. */
class EncodedList {
  constructor(readonly items: string) {}
}

/** Returns a function that writes the `messages` of a request. Each is encoded once, however often it is sent. */
export function historyEncoder(
  toWire: (message: Message) => object[],
): (system: string | undefined, messages: readonly Message[]) => object {
  const encoded = new WeakMap<Message, string>();
  return (system, messages) => {
    const items = system ? [JSON.stringify({ role: "system", content: system })] : [];
    for (const message of messages)
      items.push(getOrCreate(encoded, message, () => JSON.stringify(toWire(message)).slice(1, -1)));
    return new EncodedList(items.join());
  };
}

/** A request's body as JSON. Its `messages` may come from a `historyEncoder`. */
export function bodyOf(body: object): string {
  const { messages, ...fields } = body as { messages?: unknown };
  return messages instanceof EncodedList
    ? `${JSON.stringify(fields).slice(0, -1)},"messages":[${messages.items}]}`
    : JSON.stringify(body);
}
