import type { JsonObject } from "../../../core/json.js";
import { callsOf, type Message, type Part, textOf, type UserPart } from "../../../core/ports/message.js";
import type { ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { historyEncoder } from "../history/encoded.js";
import { type Owner, ownData } from "../history/own-data.js";
import { type HistoryRules, UNSIGNED } from "../history/rules.js";

/** The fields with which an assistant message gives a model's thinking back to it. */
export type Replay = (thoughts: readonly Part[]) => JsonObject;

/** Returns a function that gives the fields of a Chat Completions request, for `bodyOf`. Its history must be fitted. */
export function chatEncoder(owner: Owner, rules: HistoryRules, replay: Replay = asItCame(owner)) {
  const encodeHistory = historyEncoder((message) => chatMessages(message, owner, rules, replay));
  return ({ system, messages, tools, output, temperature, maxOutputTokens }: ModelRequest) => ({
    model: owner.id,
    messages: encodeHistory(system, messages),
    stream: true,
    stream_options: { include_usage: true },
    tools: functionTools(tools),
    tool_choice: output && tools.length ? "none" : undefined,
    response_format: output && { type: "json_schema", json_schema: { name: "output", schema: output } },
    temperature,
    max_tokens: maxOutputTokens,
  });
}

export function functionTools(tools: readonly ToolSpec[]): object[] | undefined {
  return tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined;
}

/** What another provider has marked as its own stays out. */
function asItCame({ provider }: Owner): Replay {
  return (thoughts) => {
    const own = thoughts.filter(({ providerData }) => !providerData || provider in providerData);
    const field = own[0]?.providerData?.[provider] === "reasoning" ? "reasoning" : "reasoning_content";
    return { [field]: textOf(own, "thinking") || undefined };
  };
}

function chatMessages({ role, parts }: Message, owner: Owner, rules: HistoryRules, replay: Replay): object[] {
  if (role === "tool") return parts.map(({ id, text }) => ({ role, tool_call_id: id, content: text }));
  if (role === "user") {
    return [
      { role, content: parts.every(({ type }) => type === "text") ? textOf(parts) : parts.map(contentPart) },
    ];
  }
  const calls = callsOf(parts).map((call, index) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: call.arguments },
    extra_content:
      ownData(call, owner)?.extra_content ??
      (rules.signsCalls && !index ? { google: { thought_signature: UNSIGNED } } : undefined),
  }));
  const thinking = replay(parts.filter(({ type }) => type === "thinking"));
  const isNeeded = rules.needsThinking === "always" || (rules.needsThinking && calls.length > 0);
  const fields = Object.entries(thinking).map(([field, value]) => [
    field,
    value ?? (isNeeded ? "" : undefined),
  ]);
  return [
    {
      role,
      content: textOf(parts),
      ...Object.fromEntries(fields),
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
