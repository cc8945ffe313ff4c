import { getOrCreate } from "../../../core/get-or-create.js";
import { canonicalJson } from "../../../core/json.js";
import type { Message, Part } from "../../../core/ports/message.js";
import type { Model } from "../../../core/ports/model.js";
import { type Owner, ownData, withOwnData } from "./own-data.js";
import { tagOf } from "./texts.js";

const tags = /* @__PURE__ */ new WeakMap<object, string>();
const thoughtless = /* @__PURE__ */ new WeakMap<Message, Message>();

const tagOfValue = (value: object) => getOrCreate(tags, value, () => tagOf(canonicalJson(value)));

/**
 * Marks a reply's thinking with the prompt that it followed, and sends it back only after that same prompt. So
 * a compaction, a new tool or a new system prompt drops the thinking that Claude would refuse, and no later one.
 */
export function boundThinking(owner: Owner, generate: Model["generate"]): Model["generate"] {
  const isOwn = (part: Part) => part.type === "thinking" && !!ownData(part, owner);
  return async (request, call) => {
    let prefix = tagOf(`${tagOfValue(request.tools)}${request.system ?? ""}`);
    const messages = request.messages.map((message) => {
      const { role, parts } = message;
      const isStale = parts.some((part) => isOwn(part) && ownData(part, owner)?.prefix !== prefix);
      const sent = isStale
        ? getOrCreate(
            thoughtless,
            message,
            () => ({ role, parts: parts.filter(({ type }) => type !== "thinking") }) as Message,
          )
        : message;
      prefix = tagOf(prefix + tagOfValue(sent));
      return sent;
    });
    const reply = await generate({ ...request, messages }, call);
    return {
      ...reply,
      parts: reply.parts.map((part) => (isOwn(part) ? withOwnData(part, owner, { prefix }) : part)),
    };
  };
}
