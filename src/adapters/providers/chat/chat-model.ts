import type { JsonObject } from "../../../core/json.js";
import type { Model, ModelRequest } from "../../../core/ports/model.js";
import { endpoint, isLoopback, urlOf } from "../http/endpoint.js";
import { checkTraits, type ProviderOptions, type Vendor } from "../options.js";
import { ReplyReader } from "../text/reply-reader.js";
import { type ChatChunk, ChatDecoder } from "./decode.js";
import { chatEncoder } from "./encode.js";

export interface ChatVendor extends Vendor {
  /** The fields in which its requests differ from OpenAI's. */
  fields?(request: ModelRequest): JsonObject;
}

/** A model behind the Chat Completions protocol. */
export function chatModel(vendor: ChatVendor, id: string, options: ProviderOptions): Model {
  const { contextWindow, price, providerOptions } = options;
  checkTraits(options);
  const url = urlOf(options.baseURL, "/chat/completions");
  const post = endpoint(vendor, url, options);
  const encode = chatEncoder(vendor.name, id);
  return {
    provider: vendor.name,
    id,
    contextWindow,
    price,
    local: options.local ?? isLoopback(url),
    async generate(request, { signal, onDelta }) {
      const decoder = new ChatDecoder(vendor.name, new ReplyReader(request, onDelta, options));
      const body = encode(request, { ...vendor.fields?.(request), ...providerOptions });
      return decoder.end(await post(body, signal, (chunk: ChatChunk) => decoder.push(chunk)));
    },
  };
}
