// The events that tell what an agent has stored. A live run and a replay both make them here.

import type { Progress } from "../journal/events.js";
import { childPath } from "../journal/scope.js";
import type { Json } from "../json.js";
import { callsOf, type ToolCallPart, textOf } from "../ports/message.js";
import type { ModelReply, ToolSpec } from "../ports/model.js";
import { withoutInstruction } from "./output.js";
import type { PastData } from "./past.js";
import { readArguments } from "./schema.js";
import { beginsTurn, type InputData, type Session } from "./session.js";

/** What the replies name as their model where a tool is called with none. */
export const TOOL_CALLER = { provider: "none", id: "caller" };
export const TOOL_CALLER_NAME = "none:caller";

/** The name of a call's scope. `reply` counts its thread's replies from 1, and `index` that reply's calls from 0. */
export const callScopeName = (name: string, reply: number, index: number) =>
  `${name.slice(0, 64)}:${reply}.${index}`;

/** The tool's name, if this is the name of a call's scope. */
export const toolOfScope = (name: string) => /^(.+):\d+\.\d+$/.exec(name)?.[1];

/** The event for an entry that opens a turn or adds an input, if it has one. Call it before `session` has the entry. */
export function openingEvent(
  type: string,
  data: unknown,
  session: Session,
  path: string,
): Progress | undefined {
  if (type === "agent.rewind") return { type: "rewind", turn: (data as { turn: number }).turn };
  if (type === "agent.history") return { type: "history", events: pastEvents(data as PastData, path) };
  if (type !== "agent.input") return undefined;
  const { inputAt, isInputWithheld } = session.turn;
  // An input that was held back has begun its turn already.
  const turn = inputAt === undefined ? session.turns : isInputWithheld ? session.turns - 1 : undefined;
  return inputEvent(data as InputData, path ? undefined : turn);
}

/** Nothing for an input that was held back or denied, or for our own request to mend an answer. */
function inputEvent(
  { parts, correction, output, isScheduled }: InputData,
  turn?: number,
): Progress | undefined {
  if (correction || !parts.length) return undefined;
  const attachments = parts.flatMap((part) =>
    part.type === "text"
      ? []
      : { type: part.type, mediaType: part.mediaType, ...(part.name && { name: part.name }) },
  );
  return {
    type: "input",
    text: output ? withoutInstruction(textOf(parts)) : textOf(parts),
    ...(attachments.length > 0 && { attachments }),
    ...(turn !== undefined && { turn }),
    ...(isScheduled && { isScheduled }),
  };
}

function pastEvents({ messages }: PastData, path: string): Progress[] {
  let turns = 0;
  return messages.flatMap((message, index): Progress | Progress[] => {
    if (message.role === "user")
      return inputEvent(message, !path && beginsTurn(messages, index) ? turns++ : undefined) ?? [];
    // The replies of the thread itself count from 1, so no call of theirs has such a place.
    if (message.role === "assistant") return replyEvent(message, { path, number: -index, tools: [] });
    return message.parts.map(({ id, name, text, isError }) => ({
      type: "tool_result",
      id,
      name,
      output: text,
      isError,
      durationMs: 0,
    }));
  });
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
