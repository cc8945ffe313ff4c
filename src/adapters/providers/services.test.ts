// Each mock here answers as its service does, by the source that is linked.
import { expect, test } from "vitest";
import { fallback } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { frames, optionsOf, requestOf, sse } from "./cloud/cloud.fixture.js";
import * as providers from "./index.js";
import { DONE, event, generate, mockFetch, ollamaSays, respond, says } from "./wire.fixture.js";

const refuse = (status, error) => Response.json({ error }, { status });
const modelOn = (provider, answer, id = "m") =>
  providers[provider](id, {
    ...optionsOf(provider),
    fetch: mockFetch((url, body) => (body ? answer(body) : refuse(404, url.pathname))),
  });
const failureOf = (provider, answer) => generate(modelOn(provider, answer)).catch((error) => error);
const effortIn = (body) =>
  body.reasoning?.effort ?? body.reasoning_effort ?? body.generationConfig?.thinkingConfig.thinkingLevel;

// The efforts that each model takes are linked in efforts.ts.
test.each([
  ["openai", "gpt-5-mini", "minimal medium"],
  ["openai", "gpt-5-codex", "low medium"],
  ["openai", "gpt-5.6-sol", "none medium"],
  ["openai", "gpt-5.5-pro", "medium medium"],
  ["openai", "gpt-6-astra", "low medium"],
  ["openai", "o3", "low medium"],
  ["google", "gemini-3-pro-preview", "LOW HIGH"],
  ["google", "gemini-3.1-flash-lite", "MINIMAL MEDIUM"],
  ["google", "gemini-3.7-flash", "LOW MEDIUM"],
  ["google", "gemini-flash-latest", "LOW MEDIUM"],
  ["xai", "grok-3-mini", "low high"],
  ["xai", "grok-4.3", "none medium"],
  ["xai", "grok-4.6", "low medium"],
  ["xai", "grok-4.20-reasoning", " "],
  ["mistral", "mistral-small-latest", "none high"],
  ["mistral", "magistral-medium-latest", " "],
  ["deepseek", "deepseek-v4-pro", " high"],
  ["moonshot", "kimi-k3", "low high"],
  ["openrouter", "openai/gpt-6-astra", "low medium"],
])("%s sends %s the efforts %j for false and true", async (provider, id, expected) => {
  const sent = [false, true].map(async (thinking) =>
    effortIn((await requestOf(provider, id, { thinking })).body),
  );
  expect((await Promise.all(sent)).join(" ")).toBe(expected);
});

// https://platform.claude.com/docs/en/build-with-claude/thinking/reference/configuration
test.each([
  ["claude-opus-5-5", false, { type: "adaptive" }, "low", 64_000],
  ["claude-fable-5", false, { type: "adaptive" }, "low", 64_000],
  ["claude-haiku-5-5", false, { type: "disabled" }, undefined, 8192],
  ["claude-sonnet-5", false, { type: "disabled" }, undefined, 8192],
  ["claude-sonnet-5", undefined, undefined, undefined, 64_000],
  ["claude-opus-4-7", "high", { type: "adaptive", display: "summarized" }, "high", 64_000],
  ["claude-opus-4-7", false, undefined, undefined, 8192],
])("%s with thinking %s", async (id, thinking, ...expected) => {
  const { body } = await requestOf("anthropic", id, { thinking });
  expect([body.thinking, body.output_config?.effort, body.max_tokens]).toEqual(expected);
});

test.each([
  // https://openrouter.ai/docs/guides/best-practices/reasoning-tokens
  [
    "openrouter",
    false,
    (body) => effortIn(body) === "none",
    "Reasoning is mandatory for this endpoint and cannot be disabled.",
    says,
  ],
  // https://github.com/ollama/ollama/blob/main/server/routes.go
  ["ollama", true, (body) => body.think, '"m" does not support thinking', ollamaSays],
])(
  "%s refuses thinking: %s once, and is not sent it again",
  async (provider, thinking, refuses, message, say) => {
    let refused = 0;
    const model = modelOn(provider, (body) =>
      refuses(body) && ++refused ? refuse(400, { message }) : say("Hi"),
    );
    for (const _ of "ab") expect((await generate(model, { thinking })).parts).toMatchObject([{ text: "Hi" }]);
    expect(refused).toBe(1);
  },
);

// https://openrouter.ai/docs/guides/guides/usage-accounting
test.each([
  [{ cost: 0.5, is_byok: false, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
  [{ cost: 0.025, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }, 0.525],
  [{ cost: 0, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
  [{ cost: 0, is_byok: true }, undefined],
])("OpenRouter's %j costs %s", async (usage, cost) => {
  const model = modelOn("openrouter", () =>
    respond([event({ content: "Hi" }, "stop"), sse({ usage }), DONE]),
  );
  expect((await generate(model)).usage.cost).toBe(cost);
});

test("reasoning that is counted beside the completion is output, on any server", async () => {
  const usage = { prompt_tokens: 50, completion_tokens: 10, total_tokens: 2050 };
  const model = modelOn("vllm", () => respond([event({ content: "Hi" }, "stop"), sse({ usage }), DONE]));
  expect((await generate(model)).usage.outputTokens).toBe(2000);
});

// https://openrouter.ai/docs/api/reference/errors-and-debugging
test("OpenRouter's moderation is not got round by a fallback", async () => {
  const flagged = modelOn("openrouter", () =>
    refuse(403, { code: 403, message: "m requires moderation on OpenAI. Your input was flagged." }),
  );
  await expect(generate(fallback([flagged, scriptedModel(["Hi"])]))).rejects.toMatchObject({
    code: "content_filtered",
  });
});

const ends = (reason) => () => respond([event({ content: "Half" }, reason), DONE]);
const stops = (stop_reason) => () =>
  respond([sse({ type: "message_delta", delta: { stop_reason } }, { type: "message_stop" })]);

test.each([
  [
    "openrouter",
    () => refuse(404, { message: "No endpoints found that support tool use." }),
    "tools_unsupported",
    false,
  ],
  // https://api-docs.deepseek.com/api/create-chat-completion
  ["deepseek", ends("insufficient_system_resource"), "incomplete_reply", true],
  ["lmstudio", ends("new_reason"), "incomplete_reply", true],
  ["anthropic", stops("new_reason"), "incomplete_reply", true],
  [
    "bedrock",
    () => respond([frames({ messageStop: { stopReason: "new_reason" } }, { metadata: {} })]),
    "incomplete_reply",
    true,
  ],
  // https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons
  ["anthropic", stops("schema_enforcement_failed"), "invalid_call", true],
  // https://github.com/ollama/ollama/blob/main/harmony/harmonyparser.go
  [
    "ollama",
    () => Response.json({ error: "error parsing tool call: raw='context size', err=EOF" }),
    "invalid_call",
    true,
  ],
  // https://github.com/ggml-org/llama.cpp/blob/master/tools/server/server-context.cpp
  [
    "llamacpp",
    () => refuse(500, { code: 500, message: "Context size has been exceeded." }),
    "context_overflow",
    false,
  ],
  // https://github.com/ml-explore/mlx-lm/blob/main/mlx_lm/server.py
  ["mlx", () => refuse(404, "404 Client Error. Repository Not Found for url"), "model_not_found", false],
  ["mlx", () => refuse(404, "Conversation roles must alternate"), "model_failed", false],
  ["mlx", () => respond(["Not Found"], 404), "endpoint_not_found", false],
])("a failure of %s has its code (%#)", async (provider, answer, code, retryable) => {
  expect(await failureOf(provider, answer)).toMatchObject({ code, retryable });
});

// https://github.com/earendil-works/pi/issues/7983
test.each([
  [{ "retry-after": "2", "retry-after-ms": "1500" }, "Too many requests.", 1500],
  [{}, "Please retry after 20 seconds.", 20_000],
])("Azure's throttling within a stream is waited for (%#)", async (headers, message, retryAfterMs) => {
  const events = sse(
    { type: "response.failed", response: { error: null } },
    { type: "error", error: { type: "too_many_requests", message } },
  );
  expect(await failureOf("azure", () => respond([events], 200, headers))).toMatchObject({
    code: "rate_limited",
    retryable: true,
    retryAfterMs,
  });
});

// https://console.groq.com/docs/structured-outputs
test("Groq is sent a schema only where it takes one", async () => {
  const output = { type: "object" };
  const sent = async (id, more) => (await requestOf("groq", id, { output, ...more })).body;
  expect(await sent("openai/gpt-oss-20b", { tools: [] })).toMatchObject({
    response_format: { type: "json_schema" },
    stream: false,
  });
  expect((await sent("llama-3.3-70b-versatile", { tools: [] })).response_format).toEqual({
    type: "json_object",
  });
  expect((await sent("openai/gpt-oss-20b")).response_format).toBeUndefined();
});

// https://developers.cloudflare.com/workers-ai/features/json-mode/
test("the binding of Workers AI gets a bare schema", async () => {
  const run = async (_, { response_format: { json_schema } }) =>
    json_schema.type ? { response: { n: 1 } } : Promise.reject(new Error("JSON Mode couldn't be met"));
  const { parts } = await generate(providers.workersAi("@cf/m", { binding: { run } }), {
    output: { type: "object" },
    tools: [],
  });
  expect(parts).toEqual([{ type: "text", text: '{"n":1}' }]);
});

// https://platform.moonshot.ai/docs/api/chat
test("Kimi gets no temperature where that is fixed, and no switch where it always thinks", async () => {
  const sent = async (id) => (await requestOf("moonshot", id, { temperature: 0.2, thinking: false })).body;
  const bodies = await Promise.all(["moonshot-v1-8k", "kimi-k2.5", "kimi-k2.7-code"].map(sent));
  expect(bodies.map(({ temperature, thinking }) => [temperature, thinking?.type])).toEqual([
    [0.2, undefined],
    [undefined, "disabled"],
    [undefined, undefined],
  ]);
});

// https://github.com/ollama/ollama/blob/main/api/types.go
test("an Ollama model with a remote_host is not local, whatever its name", async () => {
  let isUp = false;
  const fetch = mockFetch(({ pathname }) => {
    if (pathname === "/api/chat") return ollamaSays("From the cloud");
    return isUp
      ? Response.json({ models: [{ name: "mine:latest", remote_host: "https://ollama.com:443" }] })
      : refuse(503, "Busy");
  });
  const model = providers.ollama("mine", { fetch });
  await expect(generate(model, {}, { localOnly: true })).rejects.toMatchObject({ retryable: true });
  isUp = true;
  const either = fallback([model, { ...scriptedModel(["From here"]), local: true }]);
  expect((await generate(either, {}, { localOnly: true })).parts).toMatchObject([{ text: "From here" }]);
  expect([model.local, model.cache, fetch.requests.filter(({ body }) => body)]).toEqual([
    false,
    "prompt",
    [],
  ]);
});

test("of MLX's downloaded models, the one that it was started with comes first", async () => {
  const fetch = async () => Response.json({ data: [{ id: "a" }, { id: "b" }] });
  expect((await providers.listModels("mlx", { fetch }))[0]).toEqual({ id: "default_model", loaded: true });
});
