// OpenAI's Responses protocol. Nothing is stored at the vendor: each request carries the whole thread.

import type { JsonObject } from "../../../core/json.js";
import type { Message, Part } from "../../../core/ports/message.js";
import type { ModelReply } from "../../../core/ports/model.js";
import { effortFor } from "../efforts.js";
import { type Owner, ownData } from "../history/own-data.js";
import { PLAIN_ID, rulesFor } from "../history/rules.js";
import { tagOf } from "../history/texts.js";
import { declined, filtered } from "../http/finish.js";
import { incompleteReply } from "../http/json-lines.js";
import type { ErrorBody } from "../http/refusal.js";
import { samplingFields, TOP_P } from "../sampling.js";
import type { CloudOptions, Decoder, Protocol } from "./cloud-model.js";
import { Drafts } from "./parts.js";

export const REASONING_MODELS = /^(?:o\d|gpt-[5-9](?!.*chat))/;

export function responsesProtocol(owner: Owner, options: CloudOptions): Protocol {
  const reasons = options.reasoning ?? REASONING_MODELS.test(owner.id);
  return {
    rules: rulesFor(owner.id, { callId: PLAIN_ID }),
    body(request, { conversation }) {
      const { system, messages, tools, output, maxOutputTokens, thinking } = request;
      const sampling = samplingFields(owner.provider, request, TOP_P);
      const effort = reasons && thinking !== undefined ? effortFor(owner.id, thinking) : undefined;
      return {
        model: owner.id,
        instructions: system,
        input: messages.flatMap((message) => itemsOf(message, owner)),
        tools: tools.length ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
        tool_choice: output && tools.length ? "none" : undefined,
        text: output && { format: { type: "json_schema", name: "output", schema: output, strict: false } },
        ...((!reasons || (effort === "none" && owner.id.startsWith("gpt-5"))) && sampling),
        // It refuses fewer.
        max_output_tokens: maxOutputTokens && Math.max(maxOutputTokens, 16),
        reasoning: effort && { effort, summary: thinking ? "auto" : undefined },
        include: reasons ? ["reasoning.encrypted_content"] : undefined,
        prompt_cache_key: options.promptCache === false ? undefined : tagOf(conversation),
        store: false,
        stream: true,
      };
    },
    decoder: (_, call) => decoderOf(new Drafts(owner, call)),
  };
}

function itemsOf({ role, parts }: Message, owner: Owner): object[] {
  if (role === "user") return [{ role, content: parts.map(contentOf) }];
  return parts.flatMap((part): object | object[] => {
    if (part.type === "tool_result")
      return { type: "function_call_output", call_id: part.id, output: part.text };
    if (part.type === "tool_call")
      return {
        type: "function_call",
        call_id: part.id,
        name: part.name,
        arguments: part.arguments,
      };
    const own = ownData<{ item?: object; phase?: string }>(part, owner);
    return part.type === "thinking"
      ? (own?.item ?? [])
      : part.text
        ? { role, content: part.text, phase: own?.phase }
        : [];
  });
}

function contentOf(part: Extract<Part, { type: "text" | "image" | "file" }>): object {
  if (part.type === "text") return { type: "input_text", text: part.text };
  const inline = `data:${part.mediaType};base64,${part.data}`;
  if (part.type === "image") return { type: "input_image", image_url: part.url ?? inline, detail: "auto" };
  return part.url
    ? { type: "input_file", file_url: part.url }
    : { type: "input_file", filename: part.name ?? "file", file_data: inline };
}

interface Item {
  type: string;
  id?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  phase?: string | null;
  encrypted_content?: string | null;
  summary?: JsonObject[];
  content?: { text?: string; refusal?: string }[];
}

interface ResponsesEvent extends ErrorBody {
  type: string;
  output_index?: number;
  delta?: string;
  item?: Item;
  response?: {
    error?: ErrorBody;
    incomplete_details?: { reason?: string };
    usage?: {
      input_tokens: number;
      output_tokens: number;
      input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
      output_tokens_details?: { reasoning_tokens?: number };
    };
  };
}

function decoderOf(drafts: Drafts): Decoder<ResponsesEvent> {
  let last: ResponsesEvent["response"];
  let refusal = "";

  /** Only an item that is done has all of its arguments, and of its encrypted reasoning. */
  function finish(
    key: unknown,
    { type, id, call_id, name, phase, encrypted_content, summary = [], content = [], ...item }: Item,
  ): void {
    if (type === "function_call")
      Object.assign(drafts.add(key, "tool_call"), { id: call_id, name, text: item.arguments ?? "" });
    if (type === "reasoning" && encrypted_content)
      drafts.add(key, "thinking").data = { item: { type, id, summary, encrypted_content } };
    if (type !== "message") return;
    refusal += content.map((part) => part.refusal ?? "").join("");
    const draft = drafts.get(key) ?? drafts.add(key, "text", content.map(({ text = "" }) => text).join(""));
    if (phase) draft.data = { phase };
  }

  return {
    push(event) {
      const { type, output_index: key, delta, item, response } = event;
      if (type === "error") return event;
      // Where Azure throttles, this has no error, and the next event has it.
      if (type === "response.failed") return response?.error;
      if (type === "response.output_text.delta") drafts.add(key, "text", delta);
      else if (/^response\.reasoning(?:_summary)?_text\.delta$/.test(type))
        drafts.add(key, "thinking", delta);
      else if (type === "response.output_item.added" && item?.type === "function_call")
        Object.assign(drafts.add(key, "tool_call"), { id: item.call_id, name: item.name });
      else if (type === "response.function_call_arguments.delta" && drafts.get(key))
        drafts.add(key, "tool_call", delta);
      else if (type === "response.output_item.done" && item) finish(key, item);
      else if (type === "response.completed" || type === "response.incomplete") last = response;
    },
    end(): ModelReply {
      if (!last) throw incompleteReply();
      const { usage, incomplete_details: cut } = last;
      if (cut?.reason === "content_filter") throw filtered(cut.reason);
      if (refusal) throw declined(refusal);
      return {
        parts: drafts.parts(),
        finish: cut ? "length" : "stop",
        usage: {
          inputTokens: usage?.input_tokens ?? 0,
          outputTokens: usage?.output_tokens ?? 0,
          cachedTokens: usage?.input_tokens_details?.cached_tokens,
          cacheWriteTokens: usage?.input_tokens_details?.cache_write_tokens,
          reasoningTokens: usage?.output_tokens_details?.reasoning_tokens,
        },
      };
    },
  };
}
