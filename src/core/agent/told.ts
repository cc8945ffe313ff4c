// The events that tell what an agent has stored. A live run and a replay both make them here.

import type { Progress } from "../journal/events.js";
import { childPath } from "../journal/scope.js";
import type { Json } from "../json.js";
import { callsOf, type ToolCallPart, textOf } from "../ports/message.js";
import type { ModelReply, ToolSpec } from "../ports/model.js";
import { withoutInstruction } from "./output.js";
import { readArguments } from "./schema.js";
import type { InputData } from "./session.js";

/** What the replies name as their model where a tool is called with none. */
export const TOOL_CALLER = { provider: "none", id: "caller" };
export const TOOL_CALLER_NAME = "none:caller";

/** The name of a call's scope. `reply` counts its thread's replies from 1, and `index` that reply's calls from 0. */
export const callScopeName = (name: string, reply: number, index: number) =>
  `${name.slice(0, 64)}:${reply}.${index}`;

/** Nothing for an input that was held back or denied, or for our own request to mend an answer. */
export function inputEvent({ parts, correction, output }: InputData): Progress | undefined {
  if (correction || !parts.length) return undefined;
  const attachments = parts.flatMap((part) =>
    part.type === "text"
      ? []
      : { type: part.type, mediaType: part.mediaType, ...(part.name && { name: part.name }) },
  );
  const text = output ? withoutInstruction(textOf(parts)) : textOf(parts);
  return { type: "input", text, ...(attachments.length > 0 && { attachments }) };
}

export function replyEvent(
  { parts, model }: Pick<ModelReply, "parts" | "model">,
  place: { path: string; number: number; tools: readonly ToolSpec[] },
): Extract<Progress, { type: "reply" }> {
  const calls = callsOf(parts).map((call, index) => ({
    id: call.id,
    name: call.name,
    args: argumentsOf(call, place.tools),
    path: childPath(place.path, callScopeName(call.name, place.number, index)),
  }));
  const isOurs = model === TOOL_CALLER_NAME;
  return { type: "reply", text: isOurs ? "" : textOf(parts), thinking: textOf(parts, "thinking"), calls };
}

/** As they are read and mended, or else the text that could not be read. */
function argumentsOf(call: ToolCallPart, tools: readonly ToolSpec[]): Json {
  const { value, problem } = readArguments(call, tools);
  return problem ? call.arguments : (value ?? call.arguments);
}
