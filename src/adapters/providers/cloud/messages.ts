// Anthropic's Messages protocol.

import { type JsonObject, tryParseJson } from "../../../core/json.js";
import type { MediaPart, Part } from "../../../core/ports/message.js";
import type { ModelReply } from "../../../core/ports/model.js";
import { type Owner, ownData } from "../history/own-data.js";
import { PLAIN_ID, rulesFor } from "../history/rules.js";
import { textInFile } from "../history/texts.js";
import { finishOf } from "../http/finish.js";
import { incompleteReply } from "../http/json-lines.js";
import { claudeSettings, isBreakpoint } from "./claude.js";
import type { CloudOptions, Decoder, Protocol } from "./cloud-model.js";
import { alternating, Drafts, inputOf } from "./parts.js";

export function messagesProtocol(owner: Owner, options: CloudOptions): Protocol {
  const cached = (blocks: object[]) =>
    options.promptCache === false
      ? blocks
      : blocks.map((block, index) =>
          index < blocks.length - 1 ? block : { ...block, cache_control: { type: "ephemeral" } },
        );
  return {
    rules: rulesFor(owner.id, { callId: PLAIN_ID }),
    body(request) {
      const { system, messages, tools, output } = request;
      const { maxTokens, thinking, effort, sampling, schema } = claudeSettings(
        request,
        owner,
        options.reasoning,
      );
      const specs = tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: parameters,
      }));
      const turns = alternating(
        messages.map(({ role, parts }) => ({
          role: role === "assistant" ? role : "user",
          blocks: parts.flatMap((part) => blocksOf(part, owner)),
        })),
      );
      return {
        model: owner.id,
        max_tokens: maxTokens,
        // The tools come first in the prompt, so a breakpoint after the system prompt covers them.
        tools: specs.length ? (system ? specs : cached(specs)) : undefined,
        system: system ? cached([{ type: "text", text: system }]) : undefined,
        messages: turns.map(({ role, blocks }, index) => ({
          role,
          content: isBreakpoint(index, turns) && role === "user" ? cached(blocks) : blocks,
        })),
        tool_choice: output && specs.length ? { type: "none" } : undefined,
        ...sampling,
        thinking,
        output_config: (effort || schema) && { effort, format: schema && { type: "json_schema", schema } },
        stream: true,
      };
    },
    decoder: (_, call) => decoderOf(new Drafts(owner, call)),
  };
}

function blocksOf(part: Part, owner: Owner): object[] {
  switch (part.type) {
    case "text":
      return part.text.trim() ? [{ type: "text", text: part.text }] : [];
    case "thinking": {
      const { block, signature } = ownData<{ block?: object; signature?: string }>(part, owner) ?? {};
      return block ? [block] : signature ? [{ type: "thinking", thinking: part.text, signature }] : [];
    }
    case "tool_call":
      return [{ type: "tool_use", id: part.id, name: part.name, input: inputOf(part) }];
    case "tool_result":
      return [
        {
          type: "tool_result",
          tool_use_id: part.id,
          content: part.text || undefined,
          is_error: part.isError || undefined,
        },
      ];
    default:
      return [{ type: part.type === "image" ? "image" : "document", source: sourceOf(part) }];
  }
}

function sourceOf(part: MediaPart): object {
  if (part.url) return { type: "url", url: part.url };
  const text = textInFile(part);
  if (text === undefined) return { type: "base64", media_type: part.mediaType, data: part.data };
  return { type: "text", media_type: "text/plain", data: text };
}

interface Counts {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens_details?: { thinking_tokens?: number };
}

interface MessagesEvent {
  type: string;
  index?: number;
  message?: { usage?: Counts };
  usage?: Counts;
  content_block?: JsonObject & {
    type: string;
    id?: string;
    name?: string;
    text?: string;
    thinking?: string;
    signature?: string;
  };
  delta?: {
    text?: string;
    thinking?: string;
    signature?: string;
    partial_json?: string;
    stop_reason?: string;
  };
}

function decoderOf(drafts: Drafts): Decoder<MessagesEvent> {
  const counts: Counts = {};
  let [stopReason, hasEnded] = ["", false];
  /** The input of a tool that runs at the vendor. */
  let serverInput = "";

  function start(key: unknown, block: NonNullable<MessagesEvent["content_block"]>): void {
    if (block.type === "text") drafts.add(key, "text", block.text);
    else if (block.type === "thinking")
      drafts.add(key, "thinking", block.thinking).data = { signature: block.signature ?? "" };
    else if (block.type === "tool_use")
      Object.assign(drafts.add(key, "tool_call"), { id: block.id, name: block.name });
    // Redacted thinking, and the vendor's own tools, go back as they came and are shown to nobody.
    else drafts.add(key, "thinking").data = { block };
  }

  return {
    push({ type, index: key, message, usage = message?.usage, content_block: block, delta = {} }) {
      // Each report has the totals so far.
      for (const [name, count] of Object.entries(usage ?? {}))
        if (count !== null) Object.assign(counts, { [name]: count });
      stopReason = delta.stop_reason ?? stopReason;
      hasEnded ||= type === "message_stop";
      const draft = drafts.get(key);
      if (block) start(key, block);
      else if (draft?.data?.block) {
        serverInput = type === "content_block_stop" ? "" : serverInput + (delta.partial_json ?? "");
        const input = serverInput.endsWith("}") && tryParseJson(serverInput);
        if (input) draft.data.block = { ...(draft.data.block as JsonObject), input };
      } else if (draft?.data && delta.signature) draft.data.signature += delta.signature;
      else if (draft) drafts.add(key, draft.type, delta.text ?? delta.thinking ?? delta.partial_json);
    },
    end(): ModelReply {
      if (!hasEnded) throw incompleteReply();
      const {
        input_tokens = 0,
        output_tokens = 0,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: written,
      } = counts;
      return {
        parts: drafts.parts(),
        finish: finishOf(stopReason),
        usage: {
          inputTokens: input_tokens + (read ?? 0) + (written ?? 0),
          outputTokens: output_tokens,
          cachedTokens: read,
          cacheWriteTokens: written,
          reasoningTokens: counts.output_tokens_details?.thinking_tokens,
        },
      };
    },
  };
}
