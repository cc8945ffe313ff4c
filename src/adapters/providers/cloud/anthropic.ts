import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { urlOf } from "../http/endpoint.js";
import { type CloudOptions, cloudModel, cloudOptionNames, required } from "./cloud-model.js";
import { KEYS } from "./keys.js";
import { messagesProtocol } from "./messages.js";

/** A Claude model through Anthropic's own API. The key is `apiKey`, or else ANTHROPIC_API_KEY. */
export function anthropic(id: string, options: CloudOptions = {}): Model {
  checkOptions("anthropic()", options, cloudOptionNames());
  const provider = "anthropic";
  // Anthropic's own SDK takes the address without its version.
  const base = (options.baseURL ?? "https://api.anthropic.com").replace(/^https?:\/\/[^/]+(?=\/?$)/, "$&/v1");
  return cloudModel(provider, id, options, messagesProtocol({ provider, id }, options), () => ({
    url: urlOf(base, "/messages"),
    headers: {
      "x-api-key": required(provider, "apiKey", options.apiKey, ...KEYS[provider]),
      "anthropic-version": "2023-06-01",
      "anthropic-dangerous-direct-browser-access": "true",
    },
  }));
}
