import type { JsonObject } from "../../../core/json.js";
import { callsOf, type Message, textOf, type UserPart } from "../../../core/ports/message.js";
import type { ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { bodyOf, historyEncoder, replayedArguments } from "./history.js";

/** Returns a function that writes the body of a Chat Completions request. `extra` replaces its fields. */
export function chatEncoder(
  provider: string,
  model: string,
): (request: ModelRequest, extra?: JsonObject) => string {
  const encodeHistory = historyEncoder((message) => chatMessages(message, provider));
  return ({ system, messages, tools, output, temperature, maxOutputTokens, thinking }, extra) =>
    bodyOf(encodeHistory(system, messages), {
      model,
      stream: true,
      stream_options: { include_usage: true },
      tools: functionTools(tools),
      tool_choice: output && tools.length ? "none" : undefined,
      response_format: output && { type: "json_schema", json_schema: { name: "output", schema: output } },
      temperature,
      max_tokens: maxOutputTokens,
      reasoning_effort: typeof thinking === "boolean" ? (thinking ? "medium" : "none") : thinking,
      ...extra,
    });
}

export function functionTools(tools: readonly ToolSpec[]): object[] | undefined {
  return tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined;
}

export function chatMessages({ role, parts }: Message, provider: string): object[] {
  if (role === "tool") return parts.map(({ id, text }) => ({ role, tool_call_id: id, content: text }));
  if (role === "user") {
    return [
      { role, content: parts.every(({ type }) => type === "text") ? textOf(parts) : parts.map(contentPart) },
    ];
  }
  const calls = callsOf(parts).map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: replayedArguments(call) },
  }));
  const thinkingField = parts.find(({ type }) => type === "thinking")?.providerData?.[provider];
  return [
    {
      role,
      content: textOf(parts),
      [String(thinkingField ?? "reasoning_content")]: textOf(parts, "thinking") || undefined,
      tool_calls: calls.length ? calls : undefined,
    },
  ];
}

function contentPart(part: UserPart): object {
  if (part.type === "text") return { type: "text", text: part.text };
  const url = part.url ?? `data:${part.mediaType};base64,${part.data}`;
  return part.type === "image"
    ? { type: "image_url", image_url: { url } }
    : { type: "file", file: { filename: part.name, file_data: url } };
}
