import type { TurnContext } from "../../core/agent/middleware.js";
import { readArguments } from "../../core/agent/schema.js";
import { NEXT_PAGE } from "../../core/context/paging.js";
import { canonicalJson, type JsonObject } from "../../core/json.js";
import { callsOf, type ToolCallPart, type ToolResultPart, textOf } from "../../core/ports/message.js";
import type { ToolSpec } from "../../core/ports/model.js";

export const WRITING = ["edit_file", "write_file"];

export interface PastCall {
  name: string;
  args: JsonObject;
  result: ToolResultPart;
}

export function argumentsOf(call: ToolCallPart, tools: readonly ToolSpec[]): JsonObject {
  return (readArguments(call, tools).value ?? {}) as JsonObject;
}

/** The user's request, and the calls that were made for it, one list for each step. */
export function turnSoFar({ messages, inputAt, tools }: TurnContext): {
  request: string;
  steps: PastCall[][];
} {
  const steps = messages.slice(inputAt).flatMap((message, index, all) => {
    if (message.role !== "tool") return [];
    const calls = callsOf(all[index - 1]?.parts ?? []).map((call, place) => ({
      name: call.name,
      args: argumentsOf(call, tools),
      result: message.parts[place] as ToolResultPart,
    }));
    return [calls];
  });
  return { request: textOf(messages[inputAt]?.parts ?? []), steps };
}

export function wrote({ name, result }: PastCall): boolean {
  return WRITING.includes(name) && !result.isError;
}

/** Whether a call can bring nothing new: it changes a text to itself, or has had its result and nothing changed since. */
export function isIdle(call: ToolCallPart, past: readonly PastCall[], { tools }: TurnContext): boolean {
  const args = argumentsOf(call, tools);
  if (call.name === "edit_file" && args.old_text === args.new_text) return true;
  const identity = canonicalJson([call.name, args]);
  const since = past.findLastIndex((made) => wrote(made) || made.name === "shell");
  const last = past
    .slice(Math.max(since, 0))
    .findLast((made) => canonicalJson([made.name, made.args]) === identity);
  return !!last && !last.result.text.endsWith(`${NEXT_PAGE}]`);
}
