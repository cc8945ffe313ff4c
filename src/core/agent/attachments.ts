// A picture or file stays in its thread for good. One that a model refuses must not fail every later request.

import type { VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import type { Message, Part } from "../ports/message.js";
import type { ModelRequest } from "../ports/model.js";
import type { Session } from "./session.js";

const MAY_BE_ABOUT_ONE = [
  "model_failed",
  "stream_error",
  "invalid_argument",
  "content_filtered",
  "endpoint_not_found",
];

const isMedia = (part: Part) => "mediaType" in part;
const stripped = /* @__PURE__ */ new WeakMap<Message, Message>();

/** The request with a note in place of each attachment of the prompt's messages at `places`. */
export function withholding(
  request: ModelRequest,
  session: Session,
  places: readonly number[],
): ModelRequest {
  if (!places.length) return request;
  const withheld = new Set(
    places.flatMap((place): readonly Part[] => session.prompt[place]?.parts ?? []).filter(isMedia),
  );
  const noted = (part: Part) =>
    isMedia(part)
      ? { type: "text", text: `\n[An attachment (${part.mediaType}) was left out: the model refused it.]\n` }
      : part;
  const messages = request.messages.map((message) =>
    message.parts.some((part) => withheld.has(part as never))
      ? getOrCreate(stripped, message, () => ({ ...message, parts: message.parts.map(noted) }) as Message)
      : message,
  );
  return { ...request, messages };
}

/**
 * The messages whose attachments to leave out on the next try after `error`: first those that no reply has
 * followed, and then all. Never those of this turn's input, whose sender must hear that they were refused.
 */
export function moreToWithhold(
  { code, retryable, message }: VictorError,
  { prompt: messages, messages: ofTurn, turn: { inputAt = 0 } }: Session,
  withheld: readonly number[],
): number[] | undefined {
  // llama.cpp answers 500 to a picture for a model that has no eyes. Any other 500 is an outage.
  if (!MAY_BE_ABOUT_ONE.includes(code) || (retryable && !/image|audio|file|modal/i.test(message)))
    return undefined;
  const sent = ofTurn.filter(
    (_, place) => place === inputAt || (place > inputAt && ofTurn[place - 1]?.role !== "tool"),
  );
  const left = [...messages.keys()].filter(
    (place) =>
      !sent.includes(messages[place] as Message) &&
      messages[place]?.parts.some(isMedia) &&
      !withheld.includes(place),
  );
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const unanswered = left.filter((place) => place > lastReply);
  return left.length ? [...withheld, ...(unanswered.length ? unanswered : left)] : undefined;
}
