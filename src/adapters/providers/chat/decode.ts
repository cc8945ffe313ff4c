import { canonicalJson, tryParseJson } from "../../../core/json.js";
import { callsOf, type ReplyPart, type ToolCallPart } from "../../../core/ports/message.js";
import type { ModelCall, ModelReply } from "../../../core/ports/model.js";
import { type Owner, withOwnData } from "../history/own-data.js";
import { declined, finishOf } from "../http/finish.js";
import { incompleteReply } from "../http/json-lines.js";
import type { ReplyReader } from "../text/reply-reader.js";
import { addFragment, type CallFragment, closeCall, type OpenCall } from "./call-fragments.js";
import { type ChatUsage, usageOf } from "./usage.js";

export interface ChatDelta {
  /** Mistral sends its thinking as parts of the content. */
  content?: string | { text?: string; thinking?: { text?: string }[] }[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  thinking?: string | null;
  tool_calls?: CallFragment[] | null;
}

/** A chunk of a Chat Completions stream, or a whole reply. */
export interface ChatChunk {
  choices?: { delta?: ChatDelta; message?: ChatDelta; finish_reason?: string | null }[] | null;
  usage?: ChatUsage | null;
}

/** Builds a reply from its chunks. */
export class ChatDecoder {
  readonly #owner: Owner;
  readonly #reader: ReplyReader;
  readonly #calls: OpenCall[] = [];
  #usage: ChatChunk["usage"];
  #finish: string | undefined;
  #saysReasoning = false;
  #refusal = "";

  constructor(
    owner: Owner,
    reader: ReplyReader,
    private readonly onCallDelta?: ModelCall["onCallDelta"],
  ) {
    this.#owner = owner;
    this.#reader = reader;
  }

  push({ choices, usage }: ChatChunk): void {
    this.#usage = usage ?? this.#usage;
    const { message, delta = message, finish_reason } = choices?.[0] ?? {};
    this.#finish ||= finish_reason || (message && delta === message ? "stop" : undefined);
    if (!delta) return;

    const { content, reasoning, tool_calls } = delta;
    const thoughts = Array.isArray(content) ? content.flatMap(({ thinking = [] }) => thinking) : [];
    const thinking = reasoning || delta.reasoning_content || delta.thinking || textIn(thoughts);
    this.#refusal += delta.refusal ?? "";
    if (thinking) this.#reader.pushThinking(thinking);
    if (reasoning && !delta.reasoning_content) this.#saysReasoning = true;
    if (content) this.#reader.push(Array.isArray(content) ? textIn(content) : content);
    for (const fragment of tool_calls ?? []) {
      const added = addFragment(this.#calls, fragment);
      this.onCallDelta?.(added);
    }
  }

  /** Throws unless the reply had a finish reason or `sawDone`, the stream's end marker. */
  end(sawDone = false): ModelReply {
    const finish = this.#finish ?? "";
    if (!finish && !sawDone) throw incompleteReply();
    if (this.#refusal) throw declined(this.#refusal);
    const ending = finishOf(finish);

    const calls = this.#calls.flatMap(({ extra_content, ...open }) =>
      closeCall(open).map((call) =>
        extra_content ? withOwnData(call, this.#owner, { extra_content }) : call,
      ),
    );
    // Some servers both parse a call and leave its text in.
    const written = this.#reader.end();
    const parsed = new Set(callsOf(written).length ? calls.map(identityOf) : []);
    const parts = written
      .filter((part) => part.type !== "tool_call" || !parsed.has(identityOf(part)))
      .map(
        (part): ReplyPart =>
          part.type === "thinking" && this.#saysReasoning
            ? { ...part, providerData: { [this.#owner.provider]: "reasoning" } }
            : part,
      );
    return {
      parts: parts.concat(calls),
      finish: ending,
      usage: usageOf(this.#usage ?? {}),
    };
  }
}

const textIn = (pieces: { text?: string }[]) => pieces.map(({ text }) => text).join("");

function identityOf(call: ToolCallPart): string {
  return canonicalJson([call.name, tryParseJson(call.arguments)]);
}
