import { expect, test } from "vitest";
import { z } from "zod";
import { describeSchema } from "../../core/agent/schema.js";
import { Agent, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { ollama, openaiCompatible, promptedTools } from "./index.js";
import { promptedRequest } from "./text/prompted-request.js";
import { event, generate, mockFetch, ollamaSays, respond, says, TOOLS, user } from "./wire.fixture.js";

const baseURL = "http://server.test/v1";
const call = (id, args) => ({ type: "tool_call", id, name: "read_file", arguments: args });
const result = (id, text) => ({ type: "tool_result", id, name: "read_file", text, isError: false });
const image = { type: "image", mediaType: "image/png", data: "AAAA" };
const REQUEST = {
  system: "Be brief.",
  messages: [
    user("One"),
    user("Two"),
    {
      role: "assistant",
      parts: [{ type: "thinking", text: "Hm.\n" }, call("a", '{ "path":  "a" }'), call("b", "{path")],
    },
    { role: "tool", parts: [result("a", "A"), result("b", "B")] },
    { role: "user", parts: [{ type: "text", text: "See" }, image] },
  ],
  temperature: 0,
  maxOutputTokens: 9,
  thinking: "low",
  output: { type: "object" },
};
const tools = TOOLS.map((spec) => ({ type: "function", function: spec }));

async function bodySent(provider, options, request) {
  const fetch = mockFetch(() => (provider === ollama ? ollamaSays("Hi") : says("Hi")));
  await generate(provider("m", { baseURL, fetch, ...options }), request);
  return fetch.requests.find(({ body }) => body).body;
}

test("a Chat Completions request", async () => {
  const sent = (id, args) => ({ id, type: "function", function: { name: "read_file", arguments: args } });
  const providerOptions = { seed: 1, stream_options: undefined };
  expect(await bodySent(openaiCompatible, { providerOptions }, REQUEST)).toEqual({
    model: "m",
    stream: true,
    seed: 1,
    temperature: 0,
    max_tokens: 9,
    reasoning_effort: "low",
    tools,
    tool_choice: "none",
    response_format: { type: "json_schema", json_schema: { name: "output", schema: { type: "object" } } },
    messages: [
      { role: "system", content: "Be brief." },
      { role: "user", content: "One\n\nTwo" },
      {
        role: "assistant",
        content: "",
        reasoning_content: "Hm.\n",
        tool_calls: [sent("a", '{ "path":  "a" }'), sent("b", "{}")],
      },
      { role: "tool", tool_call_id: "a", content: "A" },
      { role: "tool", tool_call_id: "b", content: "B" },
      {
        role: "user",
        content: [
          { type: "text", text: "See" },
          { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
        ],
      },
    ],
  });
});

test("an Ollama request", async () => {
  const sent = (id, args) => ({ id, function: { name: "read_file", arguments: args } });
  const providerOptions = { keep_alive: -1, options: { seed: 1 } };
  expect(await bodySent(ollama, { contextWindow: 4096, providerOptions }, REQUEST)).toEqual({
    model: "m",
    stream: true,
    truncate: false,
    shift: false,
    keep_alive: -1,
    options: { num_ctx: 4096, num_predict: 9, temperature: 0, seed: 1 },
    think: "low",
    tools,
    format: { type: "object" },
    messages: [
      { role: "system", content: "Be brief." },
      { role: "user", content: "One\n\nTwo" },
      {
        role: "assistant",
        content: "",
        thinking: "Hm.\n",
        tool_calls: [sent("a", { path: "a" }), sent("b", {})],
      },
      { role: "tool", tool_name: "read_file", tool_call_id: "a", content: "A" },
      { role: "tool", tool_name: "read_file", tool_call_id: "b", content: "B" },
      { role: "user", content: "See", images: ["AAAA"] },
    ],
  });
});

test("Ollama is sent no window unless one is given, and no image that it cannot read", async () => {
  expect((await bodySent(ollama)).options).toEqual({});
  const messages = [
    { role: "user", parts: [{ type: "image", mediaType: "image/png", url: "https://a.test/a.png" }] },
  ];
  await expect(bodySent(ollama, {}, { messages })).rejects.toMatchObject({ code: "invalid_argument" });
});

test.each(["reasoning", "reasoning_content"])(
  "thinking goes back in the field %s that it came in",
  async (field) => {
    const fetch = mockFetch(() => respond([event({ [field]: "Hm." }), event({ content: "Hi" }, "stop")]));
    const chat = new Agent({ model: openaiCompatible("m", { baseURL, fetch }) }).chat("t");
    await chat.send("One");
    await chat.send("Two");
    expect(fetch.requests[1].body.messages[1]).toEqual({ role: "assistant", content: "Hi", [field]: "Hm." });
  },
);

test("prompted tools run, and each request extends the last", async () => {
  const written = 'Looking.\n{"name": "get_weather", "arguments": {"city":  "Oslo"}}';
  const inner = scriptedModel([written, "Sunny.", "Welcome."]);
  const input = z.object({ city: z.string() });
  const weather = tool({
    name: "get_weather",
    description: "Forecast",
    input,
    execute: ({ city }) => `sun in ${city}`,
  });
  const chat = new Agent({ model: promptedTools(inner), system: "Be brief.", tools: [weather] }).chat("t");
  let streamed = "";
  for await (const item of chat.stream("Oslo?")) if (item.type === "content") streamed += item.text;
  await chat.send("Thanks");

  expect(streamed).toBe("Looking.\nSunny.");
  const last = inner.requests[2];
  expect(last.tools).toEqual([]);
  expect(last.system).toMatch(/"name": "get_weather", "description": "Forecast".*Be brief\.$/s);
  expect(last.messages.slice(-5).map(({ parts }) => parts[0].text)).toEqual([
    "Oslo?",
    `${written.replace("{", "<tool_call>[{")}]</tool_call>`,
    "Result of get_weather:\nsun in Oslo\n\nMy request was: Oslo?",
    "Sunny.",
    "Thanks",
  ]);
  for (const { system, messages } of inner.requests) {
    expect([system, messages]).toEqual([last.system, last.messages.slice(0, messages.length)]);
  }
});

test("a prompted tool shows its fields, with references written out and without noise", () => {
  const Folder = z.object({
    get inside() {
      return z.array(Folder);
    },
  });
  const input = z.strictObject({
    unit: z.enum(["c", "f"]).describe("Scale"),
    days: z.int().optional(),
    folder: Folder,
  });
  const tools = [{ name: "f", description: "", parameters: describeSchema(input, "f") }];
  const { system } = promptedRequest({ messages: [], tools });
  expect(JSON.parse(/<tools>(.*)<\/tools>/.exec(system)[1])[0]).toEqual({
    name: "f",
    description: "",
    parameters: {
      unit: { type: "string", enum: ["c", "f"], description: "Scale" },
      days: { type: "integer" },
      folder: { type: "object", properties: { inside: { type: "array", items: {} } }, required: ["inside"] },
    },
    required: ["unit", "folder"],
  });
});
