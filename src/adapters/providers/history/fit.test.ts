import { expect, test } from "vitest";
import { z } from "zod";
import { counted } from "../../../core/agent/agent.fixture.js";
import { describeSchema } from "../../../core/agent/schema.js";
import { roundsOf, seeded } from "../../../core/random.fixture.js";
import { Agent, fitContext, memoryStore, tool } from "../../../index.js";
import { scriptedModel } from "../../../testing/index.js";
import { requestOf, sse } from "../cloud/cloud.fixture.js";
import { anthropic, mistral, openaiCompatible } from "../index.js";
import { DONE, event, mockFetch, respond, says } from "../wire.fixture.js";
import * as strict from "./strict.fixture.js";

const baseURL = "http://server.test/v1";
const lamp = z.discriminatedUnion("action", [
  z.object({ action: z.literal("off") }),
  z.object({ action: z.literal("dim"), level: z.number() }),
]);
const TOOLS = [{ name: "lamp", description: "Cut \ud83d", parameters: describeSchema(lamp, "lamp") }];
const TEXTS = ["Hello", "Cut \ud83d", "\ude80 cut", "Whole 🚀"];
const IDS = ["", "a", "functions.lamp:0", "x".repeat(80), "abcdefghi", "é"];
const ARGUMENTS = ["{}", "", "{level", '{"note": "\\ud83d"}', '{"note": "\\\\ud83d \\ud83d\\ude80"}', "[1]"];
const IMAGE = { type: "image", mediaType: "image/png", data: "AAAA" };

/** The messages of a thread in which a model said odd things, failed and was cut off, and its user moved on. */
async function randomHistory({ pick, below }) {
  const thought = { type: "thinking", text: pick(TEXTS), providerData: { other: { signature: "s" } } };
  const call = () => ({
    type: "tool_call",
    id: pick(IDS),
    name: pick(["lamp", "ask"]),
    arguments: pick(ARGUMENTS),
  });
  const text = () => ({ type: "text", text: pick(TEXTS) });
  const replies = [
    () => ({ parts: [text()] }),
    () => ({ parts: [thought, call()] }),
    () => ({ parts: [text(), call(), call()] }),
    () => ({ parts: [thought], finish: "length" }),
    () => ({ parts: [{ type: "text", text: " " }], finish: "length" }),
    () => Promise.reject(new Error("Down")),
  ];
  const generate = async () => ({ finish: "stop", usage: {}, ...(await pick(replies)()) });
  const tools = [
    counted({ name: "lamp", execute: () => pick([...TEXTS, "", ["See", IMAGE]]) }),
    counted({ name: "ask", needsApproval: true }),
  ];
  const agent = new Agent({
    model: { provider: "other", id: "m", generate },
    tools,
    maxSteps: 3,
    maxRetries: 0,
  });
  const send = (input) => agent.run(input, { thread: "t", ifPaused: "decline" }).catch(() => {});
  for (let turns = below(5); turns--; ) await send(below(4) ? pick(TEXTS) : [IMAGE]);
  replies.splice(0, 5);
  await send("Last");
  return (await agent.state("t")).messages;
}

const SERVICES = [
  ["openai", "gpt-5.5", strict.responses],
  ["openai", "gpt-4.1", (body) => strict.chat(body, /^.{1,40}$/), { api: "chat" }],
  ["anthropic", "claude-opus-5-5", strict.anthropic],
  ["vertex", "claude-sonnet-4-5", strict.anthropic],
  ["google", "gemini-3.7-flash", strict.gemini],
  ["bedrock", "us.anthropic.claude-sonnet-5", strict.bedrock],
  ["bedrock", "us.amazon.nova-pro-v1:0", strict.nova],
  ["mistral", "ft:own", strict.mistral],
  ["vllm", "mistralai/Devstral-Small", strict.mistral, { toolMode: "native" }],
  ["deepseek", "deepseek-v4-pro", strict.deepseek],
  ["moonshot", "kimi-k2.6", strict.kimi],
  ["openaiCompatible", "gemini-3-pro", strict.geminiChat, { baseURL }],
  ["ollama", "m", strict.chat],
  ...["llamacpp", "lmstudio", "mlx", "xai", "groq", "together", "fireworks", "openrouter", "cerebras"].map(
    (name) => [name, "m", strict.chat],
  ),
  ...["zai", "qwen", "huggingface", "inferflux", "workersAi"].map((name) => [name, "m", strict.chat]),
];

test("any thread, sent to any provider, meets that provider's rules", async () => {
  for (let seed = 1; seed <= roundsOf(40); seed++) {
    const messages = await randomHistory(seeded(seed));
    for (const [provider, id, faultsOf, options] of SERVICES) {
      const { body } = await requestOf(
        provider,
        id,
        { system: "Cut \ud83d", messages, tools: TOOLS },
        options,
      );
      expect([...faultsOf(body), ...strict.halfCharacters(body)], `${provider}, seed ${seed}`).toEqual([]);
      expect(JSON.stringify(body)).not.toContain('"signature"');
    }
  }
});

test("a union at a schema's root becomes one object that names each form", async () => {
  const { body } = await requestOf("anthropic", "m", { tools: TOOLS });
  expect(body.tools[0].input_schema).toMatchObject({
    description: 'Give one of: { action: "off" } or { action: "dim", level }',
    properties: { action: { anyOf: [{ const: "off" }, { const: "dim" }] }, level: { type: "number" } },
    required: ["action"],
  });
});

test("Gemini's signature goes back through Chat Completions, to that model alone", async () => {
  const extra_content = { google: { thought_signature: "signed" } };
  const calling = event(
    { tool_calls: [{ id: "c", function: { name: "look" }, extra_content }] },
    "tool_calls",
  );
  const fetch = mockFetch(() => (fetch.requests.length > 1 ? says("Done") : respond([calling, DONE])));
  const store = memoryStore();
  for (const id of ["gemini-3-pro", "other"])
    await new Agent({
      model: openaiCompatible(id, { baseURL, fetch }),
      tools: [counted({ name: "look" })],
      store,
    }).run("Go", { thread: "t" });
  expect(fetch.requests.slice(1).map(({ body }) => body.messages[1].tool_calls[0].extra_content)).toEqual([
    extra_content,
    undefined,
  ]);
});

/** Signs its thinking with the prompt before it. https://platform.claude.com/docs/build-with-claude/preserved-thinking */
function bindingClaude() {
  const prefixOf = ({ system, tools, messages }, end) =>
    JSON.stringify([system, tools, messages.slice(0, end)], (key, value) =>
      key === "cache_control" ? undefined : value,
    );
  const signed = [];
  return mockFetch((_, body) => {
    const isStale = ({ content }, at) =>
      content.some(({ signature }) => signature && signed[+signature - 1] !== prefixOf(body, at));
    if (body.messages.some(isStale))
      return Response.json(
        { error: { message: "The block is bound to a different conversation." } },
        { status: 400 },
      );
    const signature = `${signed.push(prefixOf(body))}`;
    return respond([
      sse(
        {
          type: "content_block_start",
          index: 0,
          content_block: { type: "thinking", thinking: "Hm", signature },
        },
        { type: "content_block_start", index: 1, content_block: { type: "text", text: "Fine" } },
        { type: "message_stop" },
      ),
    ]);
  });
}

test("Claude's thinking goes back only after the prompt that it was signed for", async () => {
  const [fetch, store] = [bindingClaude(), memoryStore()];
  const model = anthropic("claude-opus-5-5", { apiKey: "k", fetch, contextWindow: 100_000 });
  const use = [fitContext({ model: scriptedModel(() => "A summary") })];
  const chatWith = (...tools) => new Agent({ model, store, tools, use }).chat("t");
  const thoughtsAfter = async (chat) => {
    await chat.send("Go on");
    return JSON.stringify(fetch.requests.at(-1).body).match(/"signature"/g)?.length ?? 0;
  };
  const [plain, equipped] = [chatWith(), chatWith(tool({ name: "look", description: "", execute() {} }))];
  const counts = [];
  for (const chat of [plain, plain, plain, equipped, equipped]) counts.push(await thoughtsAfter(chat));
  await equipped.compact();
  counts.push(await thoughtsAfter(equipped), await thoughtsAfter(equipped));
  expect(counts).toEqual([0, 1, 2, 0, 1, 0, 1]);
});

test("a file goes in a form that its vendor takes", async () => {
  const sentTo = async (provider, file) => {
    let body;
    const fetch = async (_, init) => {
      body = JSON.parse(await new Response(init.body).text());
      return new Response("{}", { status: 400 });
    };
    await new Agent({ model: provider("any", { apiKey: "key", fetch }) }).run([file]).catch(() => {});
    return body.messages[0].content;
  };
  const json = new File(['{"é":1}'], "a.json", { type: "application/json" });
  const pdf = new File(["%PDF"], "a.pdf", { type: "application/pdf" });
  expect(await sentTo(anthropic, json)).toMatchObject([{ source: { type: "text", data: '{"é":1}' } }]);
  expect(await sentTo(mistral, json)).toBe('\n[The file a.json]\n{"é":1}\n[End of the file]\n');
  expect(await sentTo(mistral, pdf)).toEqual([
    { type: "document_url", document_url: "data:application/pdf;base64,JVBERg==", document_name: "a.pdf" },
  ]);
});
