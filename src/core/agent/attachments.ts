// A picture or file stays in its thread for good. One that a model refuses must not fail every later request.

import type { VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import type { MediaPart, Message, Part } from "../ports/message.js";
import type { ModelRequest } from "../ports/model.js";
import type { Session } from "./session.js";

const MAY_BE_ABOUT_ONE = [
  "model_failed",
  "stream_error",
  "invalid_argument",
  "content_filtered",
  "endpoint_not_found",
];

/** Every model that can see takes these. */
const USUAL = ["image/png", "image/jpeg"];

type Places = NonNullable<Session["withheld"]>["parts"];

const noteFor = ({ mediaType }: MediaPart) => ({
  type: "text",
  text: `\n[An attachment (${mediaType}) was left out: the model refused it.]\n`,
});
const stripped = /* @__PURE__ */ new WeakMap<Places, WeakMap<Message, Message>>();

/** The request with a note in place of the prompt's attachments at `places`. */
export function withholding(request: ModelRequest, session: Session, places: Places): ModelRequest {
  if (!places.length) return request;
  const withheld = new Set<Part | undefined>(places.map(([at, part]) => session.prompt[at]?.parts[part]));
  const noted = (part: Part) => (withheld.has(part) ? noteFor(part as MediaPart) : part);
  const known = getOrCreate(stripped, places, () => new WeakMap());
  const messages = request.messages.map((message) =>
    message.parts.some((part) => withheld.has(part))
      ? getOrCreate(known, message, () => ({ ...message, parts: message.parts.map(noted) }) as Message)
      : message,
  );
  return { ...request, messages };
}

/**
 * The attachments to leave out on the next try after `error`: first those that no reply has followed, and of
 * them first the unusual kinds. Never those of this turn's input, whose sender must hear that they were refused.
 */
export function moreToWithhold(
  { code, retryable, message }: VictorError,
  { prompt: messages, messages: ofTurn, turn: { inputAt = 0 } }: Session,
  withheld: Places,
): Places | undefined {
  // llama.cpp answers 500 to a picture for a model that has no eyes. Any other 500 is an outage.
  if (!MAY_BE_ABOUT_ONE.includes(code) || (retryable && !/image|audio|file|modal/i.test(message)))
    return undefined;
  const sent = ofTurn.filter(
    (_, place) => place === inputAt || (place > inputAt && ofTurn[place - 1]?.role !== "tool"),
  );
  const isOut = new Set(withheld.map(String));
  const left = messages.flatMap((message, at) =>
    (sent.includes(message) ? [] : (message.parts as readonly Part[])).flatMap((part, index) =>
      "mediaType" in part && !isOut.has(`${at},${index}`) ? [{ at, index, type: part.mediaType }] : [],
    ),
  );
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const unanswered = left.filter(({ at }) => at > lastReply);
  const suspects = unanswered.length ? unanswered : left;
  const unusual = suspects.filter(({ type }) => !USUAL.includes(type));
  const more = (unusual.length ? unusual : suspects).map(({ at, index }): Places[number] => [at, index]);
  return more.length ? [...withheld, ...more] : undefined;
}
