import { canonicalJson, tryParseJson } from "../../../core/json.js";
import type { ReplyPart, ToolCallPart } from "../../../core/ports/message.js";
import type { ModelReply, Usage } from "../../../core/ports/model.js";
import { incompleteReply } from "../http/json-lines.js";
import type { ReplyReader } from "../text/reply-reader.js";
import { addFragment, type CallFragment, closeCall, type OpenCall } from "./call-fragments.js";

export interface ChatDelta {
  content?: string | { text?: string }[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  thinking?: string | null;
  tool_calls?: CallFragment[] | null;
}

/** A chunk of a Chat Completions stream, or a whole reply. */
export interface ChatChunk {
  choices?: { delta?: ChatDelta; message?: ChatDelta; finish_reason?: string | null }[] | null;
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number | null } | null;
    completion_tokens_details?: { reasoning_tokens?: number | null } | null;
  } | null;
}

/** Builds a reply from its chunks. */
export class ChatDecoder {
  readonly #provider: string;
  readonly #reader: ReplyReader;
  readonly #calls: OpenCall[] = [];
  #usage: ChatChunk["usage"];
  #finish: string | undefined;
  #saysReasoning = false;

  constructor(provider: string, reader: ReplyReader) {
    this.#provider = provider;
    this.#reader = reader;
  }

  push({ choices, usage }: ChatChunk): void {
    this.#usage = usage ?? this.#usage;
    const { message, delta = message, finish_reason } = choices?.[0] ?? {};
    this.#finish ||= finish_reason || (message && delta === message ? "stop" : undefined);
    if (!delta) return;

    const { content, reasoning, tool_calls } = delta;
    const thinking = reasoning || delta.reasoning_content || delta.thinking;
    if (thinking) this.#reader.pushThinking(thinking);
    if (reasoning && !delta.reasoning_content) this.#saysReasoning = true;
    if (content)
      this.#reader.push(Array.isArray(content) ? content.map(({ text }) => text).join("") : content);
    for (const fragment of tool_calls ?? []) addFragment(this.#calls, fragment);
  }

  /** Throws unless the reply had a finish reason or `sawDone`, the stream's end marker. */
  end(sawDone = false): ModelReply {
    const finish = this.#finish ?? "";
    if (!finish && !sawDone) throw incompleteReply();
    if (/error|abort|filter/.test(finish)) throw incompleteReply(finish);

    const calls = this.#calls.flatMap(closeCall);
    // Some servers both parse a call and leave its text in.
    const parsed = new Set(calls.map(identityOf));
    const parts = this.#reader
      .end()
      .filter((part) => part.type !== "tool_call" || !parsed.has(identityOf(part)))
      .map(
        (part): ReplyPart =>
          part.type === "thinking" && this.#saysReasoning
            ? { ...part, providerData: { [this.#provider]: "reasoning" } }
            : part,
      );
    return {
      parts: parts.concat(calls),
      finish: /length|max_tokens/.test(finish) ? "length" : "stop",
      usage: usageOf(this.#usage),
    };
  }
}

function identityOf(call: ToolCallPart): string {
  return canonicalJson([call.name, tryParseJson(call.arguments)]);
}

function usageOf(usage: ChatChunk["usage"]): Usage {
  return {
    inputTokens: usage?.prompt_tokens ?? 0,
    outputTokens: usage?.completion_tokens ?? 0,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? undefined,
    reasoningTokens: usage?.completion_tokens_details?.reasoning_tokens ?? undefined,
  };
}
