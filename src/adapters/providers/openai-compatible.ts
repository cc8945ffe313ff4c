import { checkOptions } from "../../core/options.js";
import type { Model } from "../../core/ports/model.js";
import { chatModel } from "./chat/chat-model.js";
import { type ProviderOptions, providerOptionNames } from "./options.js";

/**
 * A model on any server that speaks OpenAI's Chat Completions, at `baseURL`. It sends only chat requests, so
 * it does not learn the model's context window by itself.
 */
export function openaiCompatible(modelId: string, options: ProviderOptions = {}): Model {
  checkOptions("openaiCompatible()", options, providerOptionNames());
  return chatModel({ name: "openai-compatible" }, modelId, options);
}
