import type { JsonObject } from "../../../core/json.js";
import { type ReplyPart, textOf } from "../../../core/ports/message.js";
import type { ModelRequest, Thinking } from "../../../core/ports/model.js";
import { type ChatChunk, ChatDecoder } from "../chat/decode.js";
import { chatEncoder, type Replay } from "../chat/encode.js";
import { type Owner, ownData } from "../history/own-data.js";
import { type HistoryRules, rulesFor } from "../history/rules.js";
import { tagOf } from "../history/texts.js";
import { OPENAI_SAMPLING, type SamplingNames, samplingFields } from "../sampling.js";
import { ReplyReader } from "../text/reply-reader.js";
import type { CloudOptions, Protocol } from "./cloud-model.js";

/** How a vendor's Chat Completions differ from OpenAI's. */
export interface Dialect {
  /** The models that take an effort, and the fields that give it. */
  reasoning?: [models: RegExp, fields: (thinking: Thinking, id: string) => JsonObject];
  /** The field in which it wants its own thinking back. With none, thinking is not sent. */
  replays?: "reasoning_content" | "reasoning" | "reasoning_details";
  /** Those that it has whatever the model. */
  rules?: HistoryRules;
  /** The default is OpenAI's. */
  sampling?: SamplingNames;
  /** Whether a model has its sampling fixed, and refuses any other. */
  hasFixedSampling?(id: string, options: CloudOptions): boolean;
  /** Whether it can only be asked for some JSON, and not for a schema. */
  jsonOnly?: boolean;
  /** Whether it takes `prompt_cache_key`. */
  cacheKey?: boolean;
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

export function chatProtocol(owner: Owner, dialect: Dialect, options: CloudOptions): Protocol {
  const [models, effortFields] = dialect.reasoning ?? [];
  const reasons = options.reasoning ?? models?.test(owner.id);
  const rules = rulesFor(owner.id, dialect.rules);
  // A router signs Gemini's calls in its own way.
  const encode = chatEncoder(owner, { ...rules, signsCalls: false }, replayOf(owner, dialect));
  return {
    rules,
    body(request, { conversation }) {
      const { output, thinking } = request;
      const sampling = samplingFields(owner.provider, request, dialect.sampling ?? OPENAI_SAMPLING);
      return {
        ...encode(request),
        ...(dialect.hasFixedSampling?.(owner.id, options) ? { seed: sampling.seed } : sampling),
        ...(output && dialect.jsonOnly && { response_format: { type: "json_object" } }),
        prompt_cache_key: dialect.cacheKey && options.promptCache !== false ? tagOf(conversation) : undefined,
        ...(reasons && thinking !== undefined && effortFields?.(thinking, owner.id)),
        ...dialect.fields?.(request, owner.id, options),
      };
    },

    decoder(request, { onDelta, onCallDelta }) {
      const decoder = new ChatDecoder(owner, new ReplyReader(request, onDelta, options), onCallDelta);
      const details: Detail[] = [];
      return {
        push(event: never) {
          const chunk: ChatChunk & { x_groq?: ChatChunk } = dialect.chunk?.(event) ?? event;
          const choice = chunk.choices?.[0];
          const delta = (choice?.delta ?? choice?.message ?? {}) as { reasoning_details?: Detail[] | null };
          for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);
          decoder.push({ ...chunk, usage: chunk.usage ?? chunk.x_groq?.usage });
          if (/context.window/.test(choice?.finish_reason ?? ""))
            return { message: "The context window is exceeded." };
        },
        end(sawDone) {
          const reply = decoder.end(sawDone);
          return { ...reply, parts: marked(reply.parts, owner, details) };
        },
      };
    },
  };
}

function replayOf(owner: Owner, { replays }: Dialect): Replay {
  return (thoughts) => {
    if (!replays) return {};
    const own = thoughts.filter((part) => ownData(part, owner));
    // This field is a list, so it is left out where another would be empty.
    if (replays === "reasoning_details") {
      const details = own[0] && ownData(own[0], owner)?.details;
      return details ? { [replays]: details } : {};
    }
    return { [replays]: textOf(own, "thinking") || undefined };
  };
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
