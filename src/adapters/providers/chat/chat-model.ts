import type { JsonObject } from "../../../core/json.js";
import type { Model, ModelRequest } from "../../../core/ports/model.js";
import { effortFor, withLearntThinking } from "../efforts.js";
import { bodyOf } from "../history/encoded.js";
import { withFittedHistory } from "../history/fit.js";
import { rulesFor } from "../history/rules.js";
import { endpoint, isLoopback, urlOf } from "../http/endpoint.js";
import { checkTraits, type ProviderOptions, type Vendor } from "../options.js";
import { type SamplingNames, samplingFields, VLLM_SAMPLING } from "../sampling.js";
import { type ReplyOptions, ReplyReader } from "../text/reply-reader.js";
import { type ChatChunk, ChatDecoder } from "./decode.js";
import { chatEncoder } from "./encode.js";

export interface ChatVendor extends Vendor {
  /** The default is vLLM's. */
  readonly sampling?: SamplingNames;
  /** The fields in which its requests differ from OpenAI's. */
  fields?(request: ModelRequest, id: string): JsonObject;
}

/** A model behind the Chat Completions protocol. */
export function chatModel(vendor: ChatVendor, id: string, options: ProviderOptions & ReplyOptions): Model {
  const { contextWindow, price, providerOptions } = options;
  checkTraits(options);
  const url = urlOf(options.baseURL, "/chat/completions");
  const post = endpoint(vendor, url, options);
  const [owner, rules] = [{ provider: vendor.name, id }, rulesFor(id)];
  const encode = chatEncoder(owner, rules);
  const generate: Model["generate"] = async (request, { signal, onDelta, onCallDelta }) => {
    const decoder = new ChatDecoder(owner, new ReplyReader(request, onDelta, options), onCallDelta);
    const body = bodyOf({
      ...encode(request),
      ...samplingFields(vendor.name, request, vendor.sampling ?? VLLM_SAMPLING),
      reasoning_effort: request.thinking === undefined ? undefined : effortFor(id, request.thinking),
      ...vendor.fields?.(request, id),
      ...providerOptions,
    });
    return decoder.end(await post(body, signal, (chunk: ChatChunk) => decoder.push(chunk)));
  };
  return {
    ...owner,
    contextWindow,
    price,
    local: options.local ?? isLoopback(url),
    generate: withFittedHistory(owner, rules, withLearntThinking(generate)),
  };
}
