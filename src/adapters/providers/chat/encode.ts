import type { JsonObject } from "../../../core/json.js";
import { callsOf, type Message, type Part, textOf, type UserPart } from "../../../core/ports/message.js";
import type { ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { historyEncoder } from "../history/encoded.js";
import { type Owner, ownData } from "../history/own-data.js";
import { type HistoryRules, UNSIGNED } from "../history/rules.js";
import { textInFile } from "../history/texts.js";

/** The fields with which an assistant message gives a model's thinking back to it. */
export type Replay = (thoughts: readonly Part[]) => JsonObject;

/** Returns a function that gives the fields of a Chat Completions request, for `bodyOf`. Its history must be fitted. */
export function chatEncoder(owner: Owner, rules: HistoryRules, replay: Replay = asItCame(owner)) {
  const encodeHistory = historyEncoder((message) => chatMessages(message, owner, rules, replay));
  return ({ system, messages, tools, output, maxOutputTokens }: ModelRequest) => ({
    model: owner.id,
    messages: encodeHistory(system, messages),
    stream: true,
    stream_options: { include_usage: true },
    tools: functionTools(tools),
    tool_choice: output && tools.length ? "none" : undefined,
    response_format: output && { type: "json_schema", json_schema: { name: "output", schema: output } },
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
    const sent = parts.map(withTextInline);
    const isText = sent.every(({ type }) => type === "text");
    return [{ role, content: isText ? textOf(sent) : sent.map((part) => contentPart(part, rules)) }];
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

/** This protocol's part for a file is for PDFs, and many servers have none. */
function withTextInline(part: UserPart): UserPart {
  if (part.type !== "file") return part;
  const text = textInFile(part);
  return text === undefined
    ? part
    : {
        type: "text",
        text: `\n[The file ${part.name ?? `(${part.mediaType})`}]\n${text}\n[End of the file]\n`,
      };
}

function contentPart(part: UserPart, { documentsByUrl }: HistoryRules): object {
  if (part.type === "text") return { type: "text", text: part.text };
  const url = part.url ?? `data:${part.mediaType};base64,${part.data}`;
  if (part.type === "image") return { type: "image_url", image_url: { url } };
  return documentsByUrl
    ? { type: "document_url", document_url: url, document_name: part.name }
    : { type: "file", file: { filename: part.name, file_data: url } };
}
