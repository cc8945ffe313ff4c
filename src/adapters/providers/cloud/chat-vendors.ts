// The vendors that speak Chat Completions, as data.
import { checkOptions } from "../../../core/options.js";
import type { Model, Thinking } from "../../../core/ports/model.js";
import { isLoopback, urlOf } from "../http/endpoint.js";
import { chatProtocol, type Dialect } from "./chat.js";
import { type CloudOptions, cloudModel, cloudOptionNames, required, setting } from "./cloud-model.js";
import { KEYS } from "./keys.js";
import { effortOf, mistralId } from "./parts.js";

type Provider = (modelId: string, options?: CloudOptions) => Model;

function vendor(provider: keyof typeof KEYS, baseURL: string, dialect: Dialect = {}): Provider {
  return (id, options = {}) => {
    checkOptions(`${provider}()`, options, cloudOptionNames());
    return cloudModel(provider, id, options, chatProtocol({ provider, id }, dialect, options), () => ({
      url: urlOf(options.baseURL ?? baseURL, "/chat/completions"),
      apiKey: required(provider, "apiKey", options.apiKey, ...KEYS[provider]),
    }));
  };
}

/** For models that always reason, so that the least effort stands for none. */
const effort = (thinking: Thinking) => ({ reasoning_effort: effortOf(thinking || "low") });
const toggle = (thinking: Thinking) => ({ thinking: { type: thinking ? "enabled" : "disabled" } });

export const xai = /* @__PURE__ */ vendor("xai", "https://api.x.ai/v1", {
  reasoning: [/grok-3-mini/, (thinking) => ({ reasoning_effort: thinking === "high" ? "high" : "low" })],
});

export const deepseek = /* @__PURE__ */ vendor("deepseek", "https://api.deepseek.com", {
  reasoning: [/./, toggle],
  replays: "reasoning_content",
  alwaysReplays: true,
  jsonOnly: true,
});

export const mistral = /* @__PURE__ */ vendor("mistral", "https://api.mistral.ai/v1", {
  callId: mistralId,
  fields: () => ({ stream_options: undefined }),
});

export const groq = /* @__PURE__ */ vendor("groq", "https://api.groq.com/openai/v1", {
  reasoning: [/gpt-oss/, effort],
});

export const together = /* @__PURE__ */ vendor("together", "https://api.together.ai/v1", {
  reasoning: [/gpt-oss/, effort],
  fields: () => ({ context_length_exceeded_behavior: "error" }),
});

export const fireworks = /* @__PURE__ */ vendor("fireworks", "https://api.fireworks.ai/inference/v1", {
  reasoning: [/gpt-oss/, effort],
  replays: "reasoning_content",
  cacheKey: true,
});

export const openrouter = /* @__PURE__ */ vendor("openrouter", "https://openrouter.ai/api/v1", {
  reasoning: [/./, (thinking) => ({ reasoning: { effort: thinking ? effortOf(thinking) : "none" } })],
  replays: "reasoning_details",
  // Claude caches nothing unless it is asked to.
  fields: (_, id, { promptCache = true }) => ({
    cache_control: promptCache && id.startsWith("anthropic/") ? { type: "ephemeral" } : undefined,
  }),
});

export const cerebras = /* @__PURE__ */ vendor("cerebras", "https://api.cerebras.ai/v1", {
  reasoning: [/gpt-oss/, effort],
  replays: "reasoning",
  cacheKey: true,
});

export const moonshot = /* @__PURE__ */ vendor("moonshot", "https://api.moonshot.ai/v1", {
  reasoning: [/kimi-k(?:2\.[5-9]|[3-9])/, toggle],
  replays: "reasoning_content",
  jsonOnly: true,
});

export const zai = /* @__PURE__ */ vendor("zai", "https://api.z.ai/api/paas/v4", {
  reasoning: [/glm-(?:4\.[5-9]|[5-9])/i, toggle],
  replays: "reasoning_content",
  jsonOnly: true,
});

export const qwen = /* @__PURE__ */ vendor("qwen", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", {
  reasoning: [
    /^qwen(?:[3-9](?!-coder)|-plus|-flash|-turbo)/,
    (thinking) => ({ enable_thinking: !!thinking }),
  ],
  jsonOnly: true,
});

export const huggingface = /* @__PURE__ */ vendor("huggingface", "https://router.huggingface.co/v1", {
  reasoning: [/gpt-oss/, effort],
});

/** A self-hosted server, which needs a key only if it was set up with one. */
export function inferflux(id: string, options: CloudOptions = {}): Model {
  checkOptions("inferflux()", options, cloudOptionNames());
  const provider = "inferflux";
  const url = urlOf(options.baseURL ?? "http://127.0.0.1:8080/v1", "/chat/completions");
  const settings = { ...options, local: options.local ?? isLoopback(url) };
  return cloudModel(provider, id, settings, chatProtocol({ provider, id }, {}, options), () => ({
    url,
    apiKey: setting(options.apiKey, ...KEYS[provider]),
  }));
}
