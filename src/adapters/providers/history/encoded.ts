import { getOrCreate } from "../../../core/get-or-create.js";
import type { Message } from "../../../core/ports/message.js";
import { growingFold } from "./growing.js";

/** The items of a JSON list, as text. */
class EncodedList {
  constructor(readonly items: string) {}
}

/** Returns a function that writes the `messages` of a request. Each is encoded once, however often it is sent. */
export function historyEncoder(
  toWire: (message: Message) => object[],
): (system: string | undefined, messages: readonly Message[]) => object {
  const encoded = new WeakMap<Message, string>();
  const encode = (message: Message) =>
    getOrCreate(encoded, message, () => JSON.stringify(toWire(message)).slice(1, -1));
  const itemsOf = growingFold("", (items, messages) => joined(items, messages.map(encode).join()));
  return (system, messages) =>
    new EncodedList(
      joined(system ? JSON.stringify({ role: "system", content: system }) : "", itemsOf(messages)),
    );
}

const joined = (first: string, second: string) => (first && second ? `${first},${second}` : first || second);

/** A request's body as JSON. Its `messages` may come from a `historyEncoder`. */
export function bodyOf(body: object): string {
  const { messages, ...fields } = body as { messages?: unknown };
  return messages instanceof EncodedList
    ? `${JSON.stringify(fields).slice(0, -1)},"messages":[${messages.items}]}`
    : JSON.stringify(body);
}
