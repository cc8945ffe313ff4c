import type { JsonObject } from "../../../core/json.js";
import { callsOf, type Message, type ReplyPart, textOf } from "../../../core/ports/message.js";
import type { ModelRequest, Thinking, Usage } from "../../../core/ports/model.js";
import { type ChatChunk, ChatDecoder, type ChatDelta } from "../chat/decode.js";
import { chatMessages, functionTools } from "../chat/encode.js";
import { ReplyReader } from "../text/reply-reader.js";
import type { CloudOptions, Protocol } from "./cloud-model.js";
import { type Owner, ownData, tagOf } from "./parts.js";
import { declined, filtered } from "./refusals.js";

/** How a vendor's Chat Completions differ from OpenAI's. */
export interface Dialect {
  /** The models that take an effort, and the fields that give it. */
  reasoning?: [models: RegExp, fields: (thinking: Thinking, id: string) => JsonObject];
  /** The field in which it wants its own thinking back. With none, thinking is not sent. */
  replays?: "reasoning_content" | "reasoning" | "reasoning_details";
  /** Whether each message with calls must have that field, even empty. */
  alwaysReplays?: boolean;
  /** Whether it can only be asked for some JSON, and not for a schema. */
  jsonOnly?: boolean;
  /** Whether it takes `prompt_cache_key`. */
  cacheKey?: boolean;
  callId?(id: string): string;
  /** Fields that replace the usual ones. */
  fields?(request: ModelRequest, id: string, options: CloudOptions): JsonObject;
  /** Turns an event of another shape into a chunk. */
  chunk?(event: never): ChatChunk;
}

interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

interface CloudDelta extends Omit<ChatDelta, "content"> {
  content?: string | { text?: string; thinking?: { text?: string }[] }[] | null;
  refusal?: string | null;
  reasoning_details?: Detail[] | null;
}

type CloudUsage = NonNullable<ChatChunk["usage"]> & {
  total_tokens?: number;
  cost?: number;
  cached_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cache_write_tokens?: number } | null;
};

export function chatProtocol(owner: Owner, dialect: Dialect, options: CloudOptions): Protocol {
  const [models, effortFields] = dialect.reasoning ?? [];
  const reasons = options.reasoning ?? models?.test(owner.id);
  return {
    body(request, { conversation }) {
      const { system, messages, tools, output, temperature, maxOutputTokens, thinking } = request;
      const schema = { type: "json_schema", json_schema: { name: "output", schema: output } };
      return {
        model: owner.id,
        messages: [
          ...(system ? [{ role: "system", content: system }] : []),
          ...messages.flatMap((message) => wireOf(message, owner, dialect)),
        ],
        stream: true,
        stream_options: { include_usage: true },
        tools: functionTools(tools),
        tool_choice: output && tools.length ? "none" : undefined,
        response_format: output && (dialect.jsonOnly ? { type: "json_object" } : schema),
        temperature,
        max_tokens: maxOutputTokens,
        prompt_cache_key: dialect.cacheKey && options.promptCache !== false ? tagOf(conversation) : undefined,
        ...(reasons && thinking !== undefined && effortFields?.(thinking, owner.id)),
        ...dialect.fields?.(request, owner.id, options),
      };
    },

    decoder(request, { onDelta }) {
      const decoder = new ChatDecoder(owner.provider, new ReplyReader(request, onDelta, options));
      const details: Detail[] = [];
      let [refusal, finish] = ["", ""];
      let usage: CloudUsage | undefined;
      return {
        push(event: never) {
          const chunk: ChatChunk & { x_groq?: ChatChunk } = dialect.chunk?.(event) ?? event;
          const choice = chunk.choices?.[0];
          const delta = (choice?.delta ?? choice?.message ?? {}) as CloudDelta;
          usage = chunk.usage ?? chunk.x_groq?.usage ?? usage;
          finish ||= choice?.finish_reason ?? "";
          refusal += delta.refusal ?? "";
          for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);
          // Mistral sends its thinking as parts of the content.
          const thoughts = Array.isArray(delta.content)
            ? delta.content.flatMap(({ thinking = [] }) => thinking)
            : [];
          if (thoughts.length) delta.thinking = thoughts.map(({ text }) => text).join("");
          decoder.push({ ...chunk, usage });
          if (/context.window/.test(finish)) return { message: "The context window is exceeded." };
        },
        end(sawDone) {
          if (/filter|sensitive/.test(finish)) throw filtered(finish);
          if (refusal) throw declined(refusal);
          const reply = decoder.end(sawDone);
          return {
            ...reply,
            parts: marked(reply.parts, owner, details),
            usage: { ...reply.usage, ...usageOf(usage) },
          };
        },
      };
    },
  };
}

function wireOf(message: Message, owner: Owner, { replays, alwaysReplays, callId }: Dialect): object[] {
  const parts = message.parts.flatMap((part) =>
    part.type === "thinking" ? [] : "id" in part && callId ? { ...part, id: callId(part.id) } : part,
  );
  const wire = chatMessages({ ...message, parts } as Message, owner.provider);
  if (message.role !== "assistant" || !replays) return wire;
  const own = message.parts.filter((part) => part.type === "thinking" && ownData(part, owner));
  const thinking =
    replays === "reasoning_details" ? own[0] && ownData(own[0], owner)?.details : textOf(own, "thinking");
  return [
    { ...wire[0], [replays]: thinking || (alwaysReplays && callsOf(message.parts).length ? "" : undefined) },
  ];
}

/** OpenRouter streams each signed piece of reasoning in fragments. */
function addDetail(details: Detail[], fragment: Detail): void {
  const last = details.at(-1);
  if (
    !last ||
    last.type !== fragment.type ||
    last.index !== fragment.index ||
    fragment.type === "reasoning.encrypted"
  ) {
    details.push({ ...fragment });
    return;
  }
  for (const [key, value] of Object.entries(fragment)) {
    if (value)
      Object.assign(last, { [key]: key === "text" || key === "summary" ? (last[key] ?? "") + value : value });
  }
}

/** Marks thinking as this model's own, with whatever signs it. */
function marked(parts: readonly ReplyPart[], { provider, id }: Owner, details: Detail[]): ReplyPart[] {
  const text = textOf(parts, "thinking");
  const providerData = {
    [provider]: { model: id, details: details.length ? (details as JsonObject[]) : undefined },
  };
  const others = parts.filter(({ type }) => type !== "thinking");
  return text || details.length ? [{ type: "thinking", text, providerData }, ...others] : others;
}

function usageOf(usage: CloudUsage = {}): Partial<Usage> {
  const {
    prompt_tokens = 0,
    completion_tokens = 0,
    total_tokens = 0,
    prompt_tokens_details: details,
  } = usage;
  return {
    // xAI counts reasoning beside the completion, and only the total shows that.
    outputTokens: Math.max(completion_tokens, total_tokens - prompt_tokens),
    cachedTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
    cacheWriteTokens: details?.cache_write_tokens ?? undefined,
    cost: typeof usage.cost === "number" ? usage.cost : undefined,
  };
}
