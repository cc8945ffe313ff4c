// The one step between a thread, which any models may have written, and the model that is to read it now.

import { getOrCreate } from "../../../core/get-or-create.js";
import type { Message, Part } from "../../../core/ports/message.js";
import type { Model, ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { boundThinking } from "./bound-thinking.js";
import { growingFold } from "./growing.js";
import { withObjectRoot } from "./object-root.js";
import type { Owner } from "./own-data.js";
import type { HistoryRules } from "./rules.js";
import { replayedArguments, tagOf, wellFormed, wellFormedJson } from "./texts.js";

const said = (role: "user" | "assistant", text: string): Message => ({
  role,
  parts: [{ type: "text", text }],
});
const OPENING = /* @__PURE__ */ said("user", "(The conversation begins.)");
const BRIDGE = /* @__PURE__ */ said("assistant", "I have the results.");

const fittedTools = /* @__PURE__ */ new WeakMap<readonly ToolSpec[], ToolSpec[]>();

/** Gives `generate` requests whose history is fitted. */
export function withFittedHistory(
  owner: Owner,
  rules: HistoryRules,
  generate: Model["generate"],
): Model["generate"] {
  const fit = historyFitter(rules);
  const send = rules.bindsThinking ? boundThinking(owner, generate) : generate;
  return (request, call) => send(fit(request), call);
}

/**
 * Makes requests meet `rules`, and those of every provider: the user begins, roles take turns, no message is
 * empty, arguments are an object, and no text has half of a character. A message is changed in the same way
 * each time, so a prompt that grows keeps its prefix.
 */
export function historyFitter(rules: HistoryRules): (request: ModelRequest) => ModelRequest {
  const fitted = new WeakMap<Message, Message | null>();
  const joined = new WeakMap<Message, { first: Message; both: Message }>();

  function join(first: Message, second: Message): Message {
    const known = joined.get(second);
    if (known?.first === first) return known.both;
    const parts = [...first.parts, { type: "text", text: "\n\n" }, ...second.parts];
    const both = { role: first.role, parts } as Message;
    joined.set(second, { first, both });
    return both;
  }

  const fitAll = growingFold<readonly Message[]>([], (earlier, added) => {
    const messages = [...earlier];
    for (const given of added) {
      const message = getOrCreate(fitted, given, () => fitMessage(given, rules));
      if (!message) continue;
      const last = messages.at(-1);
      if (!last && message.role !== "user") messages.push(OPENING);
      if (rules.answersResults && last?.role === "tool" && message.role === "user") messages.push(BRIDGE);
      messages.push(last?.role === message.role ? join(messages.pop() as Message, message) : message);
    }
    return messages;
  });

  return (request) => {
    const messages = fitAll(request.messages);
    const tools = getOrCreate(fittedTools, request.tools, () =>
      (JSON.parse(wellFormedJson(JSON.stringify(request.tools))) as ToolSpec[]).map(withObjectRoot),
    );
    return { ...request, system: request.system && wellFormed(request.system), messages, tools };
  };
}

/** Null for one that says nothing, such as a reply that spent its tokens on thinking. */
function fitMessage({ role, parts }: Message, { callId }: HistoryRules): Message | null {
  if (parts.every((part) => part.type === "thinking" || (part.type === "text" && !part.text.trim())))
    return null;
  const fit = (part: Part) => ({
    ...part,
    ...("text" in part && { text: wellFormed(part.text) }),
    ...("name" in part && part.name && { name: wellFormed(part.name) }),
    ...("id" in part && { id: callId && !callId.test(part.id) ? tagOf(part.id) : wellFormed(part.id) }),
    ...(part.type === "tool_call" && { arguments: replayedArguments(part) }),
  });
  return { role, parts: parts.map(fit) } as Message;
}
