import { checkCounts, invalidArgument } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import { callsOf, type MediaPart, type Message, textOf } from "../../../core/ports/message.js";
import type { Model } from "../../../core/ports/model.js";
import { type ChatChunk, ChatDecoder, type ChatDelta } from "../chat/decode.js";
import { functionTools } from "../chat/encode.js";
import { withLearntThinking } from "../efforts.js";
import { bodyOf, historyEncoder } from "../history/encoded.js";
import { withFittedHistory } from "../history/fit.js";
import { endpoint, urlOf } from "../http/endpoint.js";
import type { ProviderOptions, Vendor } from "../options.js";
import { LLAMACPP_SAMPLING, samplingFields } from "../sampling.js";
import { ReplyReader } from "../text/reply-reader.js";

interface OllamaLine {
  message?: ChatDelta;
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  prompt_eval_cached_count?: number;
  eval_count?: number;
}

/** A model behind Ollama's `/api/chat`, which unlike its `/v1` can set the window and refuse to truncate. */
export function ollamaChat(vendor: Vendor, id: string, options: ProviderOptions): Model {
  const { contextWindow, providerOptions } = options;
  checkCounts(1, { contextWindow });
  const post = endpoint(vendor, urlOf(options.baseURL, "/api/chat"), options);
  const encodeHistory = historyEncoder(ollamaMessages);
  const owner = { provider: vendor.name, id };
  const generate: Model["generate"] = async (request, { signal, onDelta }) => {
    const body = bodyOf({
      model: id,
      messages: encodeHistory(request.system, request.messages),
      stream: true,
      // Otherwise it drops the start of a full context without a word, before or while it writes.
      truncate: false,
      shift: false,
      tools: functionTools(request.tools),
      format: request.output,
      think: request.thinking,
      ...providerOptions,
      options: {
        // Never derived from the request: a change reloads the model and empties its cache.
        num_ctx: contextWindow,
        num_predict: request.maxOutputTokens,
        ...samplingFields(vendor.name, request, LLAMACPP_SAMPLING),
        ...(providerOptions?.options as JsonObject | undefined),
      },
    });
    const decoder = new ChatDecoder(owner, new ReplyReader(request, onDelta, options));
    let callCount = 0;
    await post(body, signal, (line: OllamaLine) => decoder.push(asChunk(line, () => callCount++)));
    return decoder.end();
  };
  return { ...owner, generate: withFittedHistory(owner, {}, withLearntThinking(generate)) };
}

/** Calls arrive whole, so each gets an index of its own. */
function asChunk({ message, done, ...end }: OllamaLine, nextIndex: () => number): ChatChunk {
  const delta = {
    ...message,
    tool_calls: message?.tool_calls?.map((call) => ({ ...call, index: nextIndex() })),
  };
  if (!done) return { choices: [{ delta }] };
  return {
    choices: [{ delta, finish_reason: end.done_reason || "stop" }],
    usage: {
      prompt_tokens: end.prompt_eval_count,
      completion_tokens: end.eval_count,
      prompt_tokens_details: { cached_tokens: end.prompt_eval_cached_count },
    },
  };
}

function ollamaMessages({ role, parts }: Message): object[] {
  if (role === "tool") {
    return parts.map(({ id, name, text }) => ({ role, tool_name: name, tool_call_id: id, content: text }));
  }
  if (role === "user") {
    const images = parts.flatMap((part) => (part.type === "text" ? [] : imageData(part)));
    return [{ role, content: textOf(parts), images: images.length ? images : undefined }];
  }
  const calls = callsOf(parts).map((call) => ({
    id: call.id,
    function: { name: call.name, arguments: JSON.parse(call.arguments) },
  }));
  const thinking = textOf(parts, "thinking") || undefined;
  return [{ role, content: textOf(parts), thinking, tool_calls: calls.length ? calls : undefined }];
}

function imageData({ type, data }: MediaPart): string {
  if (type === "image" && data) return data;
  throw invalidArgument(
    "Ollama takes only text, and images as base64 `data`. Send the content, not a URL or a file.",
  );
}
