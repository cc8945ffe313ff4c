import { generateKeyPairSync, verify } from "node:crypto";
import { afterEach, describe, expect, test, vi } from "vitest";
import { counted } from "../../../core/agent/agent.fixture.js";
import { damagedValue, roundsOf, seeded } from "../../../core/random.fixture.js";
import { Agent } from "../../../index.js";
import { assertStablePrefix } from "../../../testing/index.js";
import { priced } from "../../prices.js";
import * as providers from "../index.js";
import {
  DONE,
  event,
  expectSoundReply,
  generate,
  mockFetch,
  randomCuts,
  respond,
  says,
  user,
} from "../wire.fixture.js";
import { frame, frames, optionsOf, RICH, requestOf, sse } from "./cloud.fixture.js";
import { KEYS } from "./keys.js";

afterEach(() => vi.unstubAllEnvs());

const factoryOf = (name) => (name === "workers-ai" ? "workersAi" : name);
const answering = (provider, id, body, status = 200) =>
  providers[provider](id, { ...optionsOf(provider), fetch: async () => respond([body], status) });

describe("keys", () => {
  test.each(Object.keys(KEYS).filter((name) => name !== "inferflux"))(
    "%s reads its variable, and names it when it is missing",
    async (name) => {
      for (const variable of KEYS[name]) vi.stubEnv(variable, "");
      const sending = () => requestOf(factoryOf(name), "owner/m", {}, { apiKey: undefined });
      await expect(sending()).rejects.toMatchObject({
        code: "missing_key",
        retryable: false,
        message: expect.stringContaining(KEYS[name][0]),
      });
      vi.stubEnv(KEYS[name][0], "from-the-variable\n");
      const { headers, url } = await sending();
      expect(Object.values(headers).join()).toMatch(/from-the-variable(?:,|$)/);
      expect(url).toMatch(/^https:(?!.*from-the-variable)/);
    },
  );

  test("a key that a vendor echoes is masked, and a region cannot lead elsewhere", async () => {
    const failure = await generate(
      answering("anthropic", "m", '{"error":{"message":"Bad key secret-key"}}', 401),
    ).catch((error) => error);
    expect([failure.code, failure.message.includes("secret-key")]).toEqual(["unauthorized", false]);
    await expect(requestOf("bedrock", "m", {}, { region: "x.example/" })).rejects.toMatchObject({
      code: "invalid_argument",
    });
  });

  test("a service account's token is signed for, and kept", async () => {
    const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const account = {
      client_email: "bot@shop.test",
      project_id: "own",
      private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
    };
    const sent = [];
    const fetch = async (url, { body, headers }) => {
      sent.push({ url, body, headers });
      return url.includes("oauth2")
        ? Response.json({ access_token: "fresh", expires_in: 3600 })
        : respond([sse({ candidates: [{ finishReason: "STOP" }] })]);
    };
    const model = providers.vertex("gemini-3-flash", {
      serviceAccount: JSON.stringify(account),
      location: "eu",
      fetch,
    });
    for (const _ of "ab") await generate(model);

    const [header, claims, signature] = sent[0].body.get("assertion").split(".");
    expect(
      verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url")),
    ).toBe(true);
    expect(JSON.parse(Buffer.from(claims, "base64url"))).toMatchObject({
      iss: "bot@shop.test",
      aud: sent[0].url,
    });
    const url =
      "https://aiplatform.eu.rep.googleapis.com/v1/projects/own/locations/eu/publishers/google/models/gemini-3-flash:streamGenerateContent?alt=sse";
    expect(sent.slice(1)).toMatchObject(Array(2).fill({ url, headers: { authorization: "Bearer fresh" } }));
  });
});

describe("requests", () => {
  test.each([
    ["openai", "gpt-4.1", (body) => [body.reasoning, body.temperature], [undefined, 0.5]],
    ["openai", "gpt-5.5", (body) => [body.reasoning.effort, body.temperature], ["low", undefined]],
    ["anthropic", "claude-3-5-haiku-20241022", (body) => [body.thinking, body.temperature], [undefined, 0.5]],
    [
      "anthropic",
      "claude-sonnet-4-20250514",
      (body) => [body.thinking.budget_tokens, body.temperature],
      [1024, undefined],
    ],
    [
      "anthropic",
      "claude-opus-5-5",
      (body) => [body.thinking.type, body.output_config.effort],
      ["adaptive", "low"],
    ],
    ["google", "gemini-2.0-flash", (body) => body.generationConfig.thinkingConfig, undefined],
    ["google", "gemini-3-pro", (body) => body.generationConfig.thinkingConfig.thinkingLevel, "LOW"],
    ["groq", "llama-3.3-70b", (body) => body.reasoning_effort, undefined],
    ["groq", "openai/gpt-oss-20b", (body) => body.reasoning_effort, "low"],
  ])("%s sends %s an effort only as it takes one", async (provider, id, pick, expected) => {
    expect(pick((await requestOf(provider, id, RICH)).body)).toEqual(expected);
  });

  test.each(["openai", "anthropic", "google", "bedrock", "mistral", "groq", "deepseek", "openrouter"])(
    "%s is sent nothing of another model's thinking",
    async (provider) => {
      expect(JSON.stringify((await requestOf(provider, "claude-gemini-3", RICH)).body)).not.toMatch(
        /Hm\.|foreign/,
      );
    },
  );

  test("another model's calls get what each vendor insists on", async () => {
    const [, , said, result] = (await requestOf("mistral", "m", RICH)).body.messages;
    expect([said.tool_calls[0].id, result.tool_call_id]).toEqual([
      expect.stringMatching(/^[a-z\d]{9}$/),
      said.tool_calls[0].id,
    ]);
    expect((await requestOf("deepseek", "m", RICH)).body.messages[2].reasoning_content).toBe("");
    expect((await requestOf("google", "gemini-3-pro", RICH)).body.contents[1].parts[1].thoughtSignature).toBe(
      "skip_thought_signature_validator",
    );
    const midTurn = { ...RICH, messages: RICH.messages.slice(0, 3) };
    expect((await requestOf("anthropic", "claude-haiku-4-5", midTurn)).body.thinking).toBeUndefined();
  });

  test.each([
    ["anthropic", "cache_control"],
    ["bedrock", "cachePoint"],
  ])(
    "%s gets breakpoints after the system prompt and where this request and the last one end",
    async (provider, mark) => {
      const reply = { role: "assistant", parts: user("Yes").parts };
      const bodyOf = async (turns, options?) =>
        (
          await requestOf(
            provider,
            "claude-sonnet-5",
            {
              system: "S",
              messages: Array(turns)
                .fill([reply, user("Go")])
                .flat()
                .slice(1),
            },
            options,
          )
        ).body;
      const bodies = [await bodyOf(2), await bodyOf(3)];
      expect(
        [bodies[1].system, ...bodies[1].messages].map((part) => JSON.stringify(part).includes(mark)),
      ).toEqual([true, false, false, true, false, true]);
      assertStablePrefix(bodies);
      expect(JSON.stringify(await bodyOf(3, { promptCache: false }))).not.toContain(mark);
    },
  );
});

describe("failures", () => {
  const stop = (reason) =>
    sse({ type: "message_delta", delta: { stop_reason: reason } }, { type: "message_stop" });
  const error = (details) => JSON.stringify({ error: details });
  const damaged = frames({ messageStart: {} }).fill(0, 20, 21);

  test.each([
    ["anthropic", stop("refusal"), 200, "model_refused", false],
    [
      "anthropic",
      sse({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }),
      200,
      "stream_error",
      true,
    ],
    ["anthropic", sse({ type: "message_start" }), 200, "incomplete_reply", true],
    ["anthropic", error({ message: "Your credit balance is too low" }), 400, "quota_exhausted", false],
    ["anthropic", error({ type: "not_found_error", message: "model: m" }), 404, "model_not_found", false],
    ["openai", sse({ type: "error", code: "server_error", message: "Oops" }), 200, "stream_error", true],
    [
      "openai",
      sse({ type: "response.incomplete", response: { incomplete_details: { reason: "content_filter" } } }),
      200,
      "content_filtered",
      false,
    ],
    [
      "openai",
      sse(
        { type: "response.output_item.done", item: { type: "message", content: [{ refusal: "No" }] } },
        { type: "response.completed", response: {} },
      ),
      200,
      "model_refused",
      false,
    ],
    ["azure", error({ code: "content_filter", message: "Filtered" }), 400, "content_filtered", false],
    ["groq", event({ content: "a" }, "content_filter") + DONE, 200, "content_filtered", false],
    ["deepseek", error({ message: "Insufficient Balance" }), 402, "quota_exhausted", false],
    ["google", sse({ promptFeedback: { blockReason: "SAFETY" } }), 200, "content_filtered", false],
    ["google", sse({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }), 200, "invalid_call", true],
    [
      "google",
      error({ code: 400, message: "The input token count exceeds the maximum" }),
      400,
      "context_overflow",
      false,
    ],
    [
      "bedrock",
      frame("throttlingException", { message: "Slow down" }, "exception"),
      200,
      "rate_limited",
      true,
    ],
    [
      "bedrock",
      frames({ messageStop: { stopReason: "guardrail_intervened" } }, { metadata: {} }),
      200,
      "content_filtered",
      false,
    ],
    ["bedrock", frames({ messageStop: { stopReason: "end_turn" } }), 200, "incomplete_reply", true],
    ["bedrock", damaged, 200, "incomplete_reply", true],
  ])("of %s have their codes (%#)", async (provider, body, status, code, retryable) => {
    await expect(generate(answering(provider, "m", body, status))).rejects.toMatchObject({ code, retryable });
  });

  test("Gemini's delay is read from its body", async () => {
    const body = error({
      code: 429,
      status: "RESOURCE_EXHAUSTED",
      message: "Wait",
      details: [{ retryDelay: "34.4s" }],
    });
    await expect(generate(answering("google", "m", body, 429))).rejects.toMatchObject({
      code: "rate_limited",
      retryAfterMs: 34_400,
    });
  });
});

describe("Replicate", () => {
  const serving = (events) =>
    mockFetch(({ host }) =>
      host === "stream.test"
        ? respond([...events])
        : Response.json({
            id: "p1",
            urls: { stream: "https://stream.test/p1" },
            metrics: { input_token_count: 7, output_token_count: 3 },
          }),
    );

  test("streams plain text from another host, which gets no key", async () => {
    const fetch = serving(
      "event: output\ndata: One\ndata: \n\nevent: output\ndata:  two\n\nevent: done\ndata: {}\n\n",
    );
    const { parts, usage } = await generate(
      providers.replicate("owner/m", { ...optionsOf("replicate"), fetch }),
    );
    expect([parts, usage]).toEqual([
      [{ type: "text", text: "One\n two" }],
      { inputTokens: 7, outputTokens: 3 },
    ]);
    expect(fetch.requests[1].headers).toEqual({ accept: "text/event-stream" });
  });

  test("refuses an event that never ends", async () => {
    const fetch = serving(["event: output\ndata: ", ...Array(17).fill("x".repeat(1e6))]);
    await expect(
      generate(providers.replicate("owner/m", { ...optionsOf("replicate"), fetch })),
    ).rejects.toMatchObject({ code: "reply_too_large" });
  });

  test("cancels a prediction whose stream breaks", async () => {
    const fetch = serving("event: output\ndata: One\n\n");
    await expect(
      generate(providers.replicate("owner/m", { ...optionsOf("replicate"), fetch })),
    ).rejects.toMatchObject({
      code: "incomplete_reply",
    });
    expect(fetch.requests.at(-1).url).toBe("https://api.replicate.com/v1/predictions/p1/cancel");
  });
});

test("Workers AI's binding may answer whole or as a stream, in its older shape or in OpenAI's", async () => {
  const answers = [
    {
      response: null,
      tool_calls: [
        { name: "look", arguments: { n: 1 } },
        { name: "look", arguments: { n: 2 } },
      ],
    },
    respond([
      sse({ response: "It is " }, { response: 4, usage: { prompt_tokens: 5, completion_tokens: 2 } }),
      DONE,
    ]).body,
    says("Bye").body,
  ];
  const look = counted({ name: "look" });
  const chat = new Agent({
    model: providers.workersAi("@cf/m", { binding: { run: async () => answers.shift() } }),
    tools: [look],
  }).chat();
  expect(await chat.send("Go")).toMatchObject({
    text: "It is 4",
    usage: { inputTokens: 5, outputTokens: 2 },
  });
  expect([look.runs, (await chat.send("Bye")).text]).toEqual([2, "Bye"]);
});

test("only what runs on this machine counts as local", () => {
  const { ollama, openai, openaiCompatible } = providers;
  const loopback = { baseURL: "http://localhost:1/v1" };
  const models = [
    ollama("m"),
    openaiCompatible("m", loopback),
    ollama("m", { baseURL: "server.test", local: true }),
  ];
  const others = [
    ollama("m:120b-cloud"),
    ollama("m", { baseURL: "127.0.0.1.server.test" }),
    openai("m", loopback),
  ];
  expect([...models, ...others].map(({ local }) => local)).toEqual([true, true, true, false, false, false]);
});

test("priced() gives the dearest tier for budgets and the exact cost for a call, and guesses at no other model", async () => {
  const usage = {
    input_tokens: 1000,
    output_tokens: 100,
    cache_read_input_tokens: 10_000,
    cache_creation_input_tokens: 2000,
  };
  const model = priced(
    answering(
      "anthropic",
      "claude-sonnet-4-5",
      sse({ type: "message_delta", usage }, { type: "message_stop" }),
    ),
  );
  expect(model).toMatchObject({ price: { input: 6, output: 22.5 }, contextWindow: 200_000 });
  expect((await generate(model)).usage.cost).toBeCloseTo(
    (1000 * 3 + 100 * 15 + 10_000 * 0.3 + 2000 * 3.75) / 1e6,
    9,
  );
  const unknown = [
    providers.ollama("gpt-4o"),
    providers.openai("absent"),
    providers.openaiCompatible("gpt-4o", { baseURL: "http://a.test" }),
  ];
  expect(unknown.map((other) => priced(other).price)).toEqual([undefined, undefined, undefined]);
});

test("damaged frames give a well-formed reply or one of our errors", async () => {
  const events = [
    { contentBlockDelta: { contentBlockIndex: 0, delta: { text: "Hi" } } },
    {
      contentBlockStart: { contentBlockIndex: 1, start: { toolUse: { toolUseId: "a", name: "list_notes" } } },
    },
    { contentBlockDelta: { contentBlockIndex: 1, delta: { toolUse: { input: "{}" } } } },
    { messageStop: { stopReason: "tool_use" } },
    { metadata: { usage: { inputTokens: 3, outputTokens: 2 } } },
  ];
  const modelOf = (pieces) =>
    providers.bedrock("m", { ...optionsOf("bedrock"), fetch: mockFetch(() => respond(pieces)) });
  expect((await generate(modelOf([frames(...events)]))).parts).toHaveLength(2);
  const start = { toolUse: { toolUseId: null, name: "list_notes" } };
  const withoutId = events.with(1, { contentBlockStart: { contentBlockIndex: 1, start } });
  await expectSoundReply(modelOf([frames(...withoutId)]), "a call with no id");
  const random = seeded(1);
  for (let round = 0; round < roundsOf(200); round++) {
    const [[name, payload]] = Object.entries(events[round % events.length]);
    const sent = events.with(round % events.length, { [name]: damagedValue(payload, random) ?? null });
    await expectSoundReply(modelOf(randomCuts(frames(...sent), random.below)), JSON.stringify(sent));

    const flipped = frames(...events);
    flipped[random.below(flipped.length)] ^= 1 << random.below(8);
    await expect(generate(modelOf([flipped]))).rejects.toMatchObject({ code: "incomplete_reply" });
  }
});
