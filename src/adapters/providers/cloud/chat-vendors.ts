// The vendors that speak Chat Completions, as data.

import { checkOptions } from "../../../core/options.js";
import type { Model, Thinking } from "../../../core/ports/model.js";
import { effortFor } from "../efforts.js";
import { MISTRAL } from "../history/rules.js";
import { isLoopback, urlOf } from "../http/endpoint.js";
import { OPENAI_SAMPLING, PENALTIES, TOP_P, VLLM_SAMPLING } from "../sampling.js";
import { chatProtocol, type Dialect } from "./chat.js";
import { type CloudOptions, cloudModel, cloudOptionNames, required, setting } from "./cloud-model.js";
import { KEYS } from "./keys.js";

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

const effort = (thinking: Thinking, id: string) => ({ reasoning_effort: effortFor(id, thinking) });
const toggle = (thinking: Thinking) => ({ thinking: { type: thinking ? "enabled" : "disabled" } });

/** A Grok model through xAI's API. The key is `apiKey`, or else XAI_API_KEY. */
export const xai = /* @__PURE__ */ vendor("xai", "https://api.x.ai/v1", {
  sampling: { ...TOP_P, seed: "seed" },
  reasoning: [/grok-(?:3-mini|4\.[3-9]|[5-9])/, effort],
});

/** A model through DeepSeek's API. The key is `apiKey`, or else DEEPSEEK_API_KEY. */
export const deepseek = /* @__PURE__ */ vendor("deepseek", "https://api.deepseek.com", {
  sampling: TOP_P,
  // It has no medium. https://api-docs.deepseek.com/guides/thinking_mode
  reasoning: [
    /./,
    (thinking) => ({
      ...toggle(thinking),
      reasoning_effort: thinking ? (thinking === "low" ? "low" : "high") : undefined,
    }),
  ],
  replays: "reasoning_content",
  rules: { needsThinking: "always" },
  jsonOnly: true,
});

/** A model through Mistral's API. The key is `apiKey`, or else MISTRAL_API_KEY. */
export const mistral = /* @__PURE__ */ vendor("mistral", "https://api.mistral.ai/v1", {
  sampling: { ...OPENAI_SAMPLING, seed: "random_seed" },
  reasoning: [/mistral-(?:small|medium)-(?:latest|2[6-9]|3[.-]5)/, effort],
  rules: { ...MISTRAL, documentsByUrl: true },
  fields: () => ({ stream_options: undefined }),
});

/** A model that Groq hosts. The key is `apiKey`, or else GROQ_API_KEY. */
export const groq = /* @__PURE__ */ vendor("groq", "https://api.groq.com/openai/v1", {
  sampling: { ...TOP_P, seed: "seed" },
  reasoning: [/gpt-oss/, effort],
  // Few of its models take a schema, and none beside tools or in a stream. https://console.groq.com/docs/structured-outputs
  fields({ output, tools }, id) {
    if (!output) return {};
    if (tools.length) return { response_format: undefined };
    const takesSchema = /gpt-oss|kimi-k2|llama-4/.test(id);
    return {
      stream: false,
      stream_options: undefined,
      ...(!takesSchema && { response_format: { type: "json_object" } }),
    };
  },
});

/** A model that Together AI hosts. The key is `apiKey`, or else TOGETHER_API_KEY. */
export const together = /* @__PURE__ */ vendor("together", "https://api.together.ai/v1", {
  sampling: VLLM_SAMPLING,
  reasoning: [/gpt-oss/, effort],
  fields: () => ({ context_length_exceeded_behavior: "error" }),
});

/** A model that Fireworks AI hosts. The key is `apiKey`, or else FIREWORKS_API_KEY. */
export const fireworks = /* @__PURE__ */ vendor("fireworks", "https://api.fireworks.ai/inference/v1", {
  sampling: VLLM_SAMPLING,
  reasoning: [/gpt-oss/, effort],
  replays: "reasoning_content",
  cacheKey: true,
});

/** A model through OpenRouter, named as `vendor/model`. The key is `apiKey`, or else OPENROUTER_API_KEY. */
export const openrouter = /* @__PURE__ */ vendor("openrouter", "https://openrouter.ai/api/v1", {
  sampling: VLLM_SAMPLING,
  reasoning: [/./, (thinking, id) => ({ reasoning: { effort: effortFor(id, thinking) } })],
  replays: "reasoning_details",
  // Claude caches nothing unless it is asked to.
  fields: (_, id, { promptCache = true }) => ({
    cache_control: promptCache && id.startsWith("anthropic/") ? { type: "ephemeral" } : undefined,
  }),
});

/** A model that Cerebras hosts. The key is `apiKey`, or else CEREBRAS_API_KEY. */
export const cerebras = /* @__PURE__ */ vendor("cerebras", "https://api.cerebras.ai/v1", {
  reasoning: [/gpt-oss/, effort],
  replays: "reasoning",
  cacheKey: true,
});

/** A Kimi model through Moonshot AI's API. The key is `apiKey`, or else MOONSHOT_API_KEY. */
export const moonshot = /* @__PURE__ */ vendor("moonshot", "https://api.moonshot.ai/v1", {
  // K2.7 always thinks, and K3 takes an effort. https://platform.moonshot.ai/docs/api/chat
  reasoning: [
    /kimi-k(?:2\.[56]|[3-9])/,
    (thinking, id) => (/kimi-k[3-9]/.test(id) ? effort(thinking, id) : toggle(thinking)),
  ],
  replays: "reasoning_content",
  rules: { needsThinking: "with calls" },
  jsonOnly: true,
  sampling: { ...TOP_P, ...PENALTIES },
  hasFixedSampling: (id) => /kimi-k(?:2\.[5-9]|[3-9])/.test(id),
});

/** A GLM model through Z.ai's API. The key is `apiKey`, or else ZAI_API_KEY or ZHIPU_API_KEY. */
export const zai = /* @__PURE__ */ vendor("zai", "https://api.z.ai/api/paas/v4", {
  sampling: TOP_P,
  reasoning: [/glm-(?:4\.[5-9]|[5-9])/i, toggle],
  replays: "reasoning_content",
  jsonOnly: true,
});

/**
 * A Qwen model through Alibaba's DashScope, at its international address. The key is `apiKey`, or else
 * DASHSCOPE_API_KEY.
 */
export const qwen = /* @__PURE__ */ vendor("qwen", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", {
  sampling: { ...VLLM_SAMPLING, frequencyPenalty: undefined },
  reasoning: [
    /^qwen(?:[3-9](?!-coder)|-plus|-flash|-turbo)/,
    (thinking) => ({ enable_thinking: !!thinking }),
  ],
  jsonOnly: true,
});

/** A model through Hugging Face's inference router. The key is `apiKey`, or else HF_TOKEN. */
export const huggingface = /* @__PURE__ */ vendor("huggingface", "https://router.huggingface.co/v1", {
  reasoning: [/gpt-oss/, effort],
});

/**
 * A model on an InferFlux server that you host, by default at 127.0.0.1:8080. It needs a key only if the
 * server was set up with one.
 */
export function inferflux(id: string, options: CloudOptions = {}): Model {
  checkOptions("inferflux()", options, cloudOptionNames());
  const provider = "inferflux";
  const url = urlOf(options.baseURL ?? "http://127.0.0.1:8080/v1", "/chat/completions");
  const settings = { ...options, local: options.local ?? isLoopback(url) };
  return cloudModel(
    provider,
    id,
    settings,
    chatProtocol({ provider, id }, { sampling: VLLM_SAMPLING }, options),
    () => ({
      url,
      apiKey: setting(options.apiKey, ...KEYS[provider]),
    }),
  );
}
