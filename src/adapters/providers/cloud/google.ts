import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { urlOf } from "../http/endpoint.js";
import { type CloudOptions, cloudModel, cloudOptionNames, required } from "./cloud-model.js";
import { geminiProtocol } from "./gemini.js";
import { KEYS } from "./keys.js";

/** A Gemini model through Google's own API. The key is `apiKey`, or else GOOGLE_API_KEY or GEMINI_API_KEY. */
export function google(id: string, options: CloudOptions = {}): Model {
  checkOptions("google()", options, cloudOptionNames());
  const provider = "google";
  return cloudModel(provider, id, options, geminiProtocol({ provider, id }, options), () => {
    const base = options.baseURL ?? "https://generativelanguage.googleapis.com/v1beta";
    const url = urlOf(
      base,
      `/models/${encodeURIComponent(id.replace(/^models\//, ""))}:streamGenerateContent`,
    );
    url.searchParams.set("alt", "sse");
    return {
      url,
      headers: { "x-goog-api-key": required(provider, "apiKey", options.apiKey, ...KEYS[provider]) },
    };
  });
}
