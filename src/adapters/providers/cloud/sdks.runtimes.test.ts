// Our requests against the vendors' own SDKs, which talk only to mocks here.
import { execFile } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { seldom } from "../../../../scripts/seldom/install.mjs";
import { listen } from "../../../../targets/suite/listen.fixture.js";
import { counted } from "../../../core/agent/agent.fixture.js";
import { Agent } from "../../../index.js";
import { fromAiSdk } from "../index.js";
import { DONE, event, generate, mockFetch, respond } from "../wire.fixture.js";
import { RICH, requestOf, sse } from "./cloud.fixture.js";

const folder = join(seldom("openai/package.json"), "../../..");
const sdk = createRequire(join(folder, "package.json"));

/** The request that `send` makes of a loopback server, which refuses it. */
async function captured(send) {
  let seen;
  const server = await listen(async (request, response) => {
    seen = { path: request.url, body: await json(request) };
    response.writeHead(400).end("{}");
  });
  onTestFinished(server.stop);
  const failure = await send(server.url).catch((error) => error);
  if (!seen) throw failure;
  return seen;
}

test("bodies have the types of OpenAI's and Anthropic's SDKs", async () => {
  const [CHAT, RESPONSES, MESSAGES] = [
    "OpenAI.Chat.ChatCompletionCreateParamsStreaming",
    "OpenAI.Responses.ResponseCreateParamsStreaming",
    "Anthropic.MessageCreateParamsStreaming",
  ];
  const plainChat = [
    "xai",
    "deepseek",
    "mistral",
    "groq",
    "together",
    "fireworks",
    "openrouter",
    "cerebras",
    "moonshot",
    "zai",
    "qwen",
    "huggingface",
    "inferflux",
    "workersAi",
  ];
  const cases = [
    [RESPONSES, "openai", "gpt-5.5"],
    [RESPONSES, "azure", "gpt-4.1"],
    [CHAT, "openai", "gpt-5.5", { api: "chat" }],
    [MESSAGES, "anthropic", "claude-opus-5-5"],
    ...plainChat.map((provider) => [CHAT, provider, "m"]),
  ];
  /** The vendors' own additions, which OpenAI's types lack. */
  const OWN = {
    deepseek: ["thinking", "reasoning_content"],
    moonshot: ["reasoning_content"],
    together: ["context_length_exceeded_behavior"],
    openrouter: ["reasoning"],
  };
  const lines = cases.map(async ([type, provider, id, options], index) => {
    const { body } = await requestOf(provider, id, RICH, options);
    // Mistral has a part of its own for a PDF.
    if (provider === "mistral")
      for (const message of body.messages.filter(({ content }) => Array.isArray(content)))
        message.content = message.content.filter(({ type }) => type !== "document_url");
    return `export const ${provider}${index}: ${type} = ${JSON.stringify(body, (key, value) => (OWN[provider]?.includes(key) ? undefined : value))};`;
  });
  const budgeted = (await requestOf("anthropic", "claude-haiku-4-5", RICH)).body;
  const file = join(folder, "node_modules", "bodies.mts");
  const imports = ['import type OpenAI from "openai";', 'import type Anthropic from "@anthropic-ai/sdk";'];
  const wrong = [
    "// @ts-expect-error so that types which accept anything fail the test",
    `export const wrong: ${MESSAGES} = ${JSON.stringify({ ...budgeted, absent: 1 })};`,
  ];
  writeFileSync(
    file,
    [
      ...imports,
      ...(await Promise.all(lines)),
      `export const budgeted: ${MESSAGES} = ${JSON.stringify(budgeted)};`,
      ...wrong,
    ].join("\n"),
  );
  onTestFinished(() => rmSync(file));

  const tsc = [
    createRequire(import.meta.url).resolve("typescript/bin/tsc"),
    ..."--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext".split(" "),
    file,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, tsc).catch((error) => error);
  expect(stdout).toBe("");
});

test.each(["gemini-2.5-flash", "gemini-3-pro"])("Google's SDK sends the same for %s", async (model) => {
  const { body, url } = await requestOf("google", model, RICH);
  const { contents, generationConfig, ...config } = structuredClone(body);
  const { GoogleGenAI } = sdk("@google/genai");
  const theirs = await captured((baseUrl) =>
    new GoogleGenAI({
      apiKey: "k",
      vertexai: false,
      httpOptions: { baseUrl, apiVersion: "v1beta" },
    }).models.generateContentStream({
      model,
      contents,
      config: { ...generationConfig, ...config },
    }),
  );
  expect(theirs.body).toEqual(body);
  expect(url).toBe(`https://generativelanguage.googleapis.com${theirs.path}`);
});

const CREDENTIALS = {
  accessKeyId: "AKIDEXAMPLE",
  secretAccessKey: "not/a+real-secret",
  sessionToken: "session-token",
};

test.each([
  "us.anthropic.claude-sonnet-5-v1:0",
  "arn:aws:bedrock:eu-west-1:1:inference-profile/amazon.nova-pro-v1:0",
])("AWS's SDK sends the same for %s", async (modelId) => {
  const { body, url } = await requestOf("bedrock", modelId, RICH);
  const input = JSON.parse(JSON.stringify(body), (key, value) =>
    key === "bytes" ? Buffer.from(value, "base64") : value,
  );
  const { BedrockRuntimeClient, ConverseStreamCommand } = sdk("@aws-sdk/client-bedrock-runtime");
  const { NodeHttpHandler } = sdk("@smithy/node-http-handler");
  const theirs = await captured((endpoint) => {
    const client = new BedrockRuntimeClient({
      endpoint,
      region: "us-east-1",
      credentials: CREDENTIALS,
      defaultsMode: "standard",
      requestHandler: new NodeHttpHandler(),
    });
    return client.send(new ConverseStreamCommand({ modelId, ...input }));
  });
  expect(theirs.body).toEqual(body);
  expect(new URL(url).pathname).toBe(theirs.path);
});

test("AWS's signer makes the same signature", async () => {
  const signingDate = new Date("2026-03-04T05:06:07Z");
  vi.useFakeTimers({ toFake: ["Date"], now: signingDate });
  onTestFinished(() => vi.useRealTimers());
  const request = { messages: [{ role: "user", parts: [{ type: "text", text: "Grüße 😀" }] }] };
  const { url, body, headers } = await requestOf(
    "bedrock",
    "arn:aws:bedrock:eu-west-1:1:profile/m:0",
    request,
    { credentials: CREDENTIALS, region: "eu-west-1" },
  );

  class Sha256 {
    constructor(secret) {
      const hash = secret ? createHmac("sha256", secret) : createHash("sha256");
      Object.assign(this, { update: (data) => hash.update(data), digest: async () => hash.digest() });
    }
  }
  const { SignatureV4 } = sdk("@smithy/signature-v4");
  const signer = new SignatureV4({
    service: "bedrock",
    region: "eu-west-1",
    credentials: CREDENTIALS,
    sha256: Sha256,
    applyChecksum: false,
  });
  const { host, pathname } = new URL(url);
  const signed = await signer.sign(
    {
      method: "POST",
      protocol: "https:",
      hostname: host,
      path: pathname,
      headers: { host },
      body: JSON.stringify(body),
    },
    { signingDate },
  );
  expect(headers.authorization).toBe(signed.headers.authorization);
});

test("Replicate's SDK sends the same", async () => {
  for (const [id, target] of [
    ["owner/m", { model: "owner/m" }],
    ["owner/m:abc", { version: "abc" }],
  ]) {
    const { url, body } = await requestOf("replicate", id, { system: "Be brief." });
    const fetch = mockFetch(() => Response.json({ id: "p" }));
    await new (sdk("replicate"))({ auth: "k", fetch }).predictions.create({ ...target, input: body.input });
    expect([`${fetch.requests[0].url}`, fetch.requests[0].body]).toEqual([url, body]);
  }
});

test("a model of the AI SDK completes a turn with a call, and its failures get our codes", async () => {
  const call = { index: 0, id: "c1", function: { name: "look", arguments: '{"n":1}' } };
  const usage = { prompt_tokens: 9, completion_tokens: 4, prompt_tokens_details: { cached_tokens: 3 } };
  const answers = [
    respond([event({ reasoning_content: "Hm" }), event({ tool_calls: [call] }, "tool_calls"), DONE]),
    respond([event({ content: "Seen" }, "stop"), sse({ choices: [], usage }), DONE]),
    Response.json({ error: { message: "Slow down" } }, { status: 429, headers: { "retry-after": "2" } }),
  ];
  const fetch = mockFetch(() => answers.shift());
  const model = fromAiSdk(
    sdk("@ai-sdk/openai-compatible").createOpenAICompatible({
      name: "mock",
      baseURL: "http://server.test",
      fetch,
    })("m"),
  );
  const result = await new Agent({ model, tools: [counted({ name: "look" })] }).run(RICH.messages[0].parts);

  expect(result).toMatchObject({ text: "Seen", usage: { inputTokens: 9, outputTokens: 4, cachedTokens: 3 } });
  expect(fetch.requests[1].body.messages).toMatchObject([
    { content: [{ text: "Look" }, { image_url: { url: "data:image/png;base64,AAAA" } }, { type: "file" }] },
    { reasoning_content: "Hm", tool_calls: [{ id: "c1" }] },
    { tool_call_id: "c1", content: "ok" },
  ]);
  await expect(generate(model)).rejects.toMatchObject({
    code: "rate_limited",
    retryable: true,
    retryAfterMs: 2000,
  });
});
