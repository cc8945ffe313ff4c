import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callsOf, textOf } from "../../core/ports/message.js";
import { ollama, openaiCompatible } from "./index.js";
import { DONE, generate, respond } from "./wire.fixture.js";

/** Decodes a recording whole and byte by byte, which must agree. */
async function decode(file, status = 200) {
  const folder = process.env.VICTOR_TEST_DATA;
  if (!folder) throw new Error("Set VICTOR_TEST_DATA to the folder that holds recorded/.");
  const text = readFileSync(join(folder, "recorded", file), "utf8");
  const body = file.endsWith(".chunks.txt") ? `${text.replace(/^.+$/gm, "data: $&\n")}\n${DONE}` : text;
  const provider = file.startsWith("ollama") ? ollama : openaiCompatible;
  const outcomeOf = (pieces) =>
    generate(
      provider("m", { baseURL: "http://server.test", fetch: async () => respond(pieces, status) }),
    ).then(
      ({ parts, finish, usage }) => ({
        text: textOf(parts),
        thinking: textOf(parts, "thinking"),
        calls: callsOf(parts).map((call) => [call.name, JSON.parse(call.arguments)]),
        finish,
        usage,
      }),
      ({ code, message }) => ({ code, message }),
    );
  const whole = await outcomeOf([body]);
  expect(await outcomeOf([...Buffer.from(body)].map((byte) => Uint8Array.of(byte)))).toEqual(whole);
  return whole;
}

test("llama.cpp reports its cached tokens", async () => {
  const { finish, usage } = await decode("llamacpp/llamacpp-text.sse");
  expect([finish, usage]).toEqual(["length", { inputTokens: 320, outputTokens: 3, cachedTokens: 319 }]);
});

test("llama.cpp's full context is named", async () => {
  expect((await decode("llamacpp/llamacpp-overflow.json", 400)).code).toBe("context_overflow");
});

test("Ollama's cached tokens are unknown", async () => {
  const { text, finish, usage } = await decode("ollama/ollama-text.ndjson");
  expect([text, finish, usage]).toEqual(["wQH", "length", { inputTokens: 302, outputTokens: 3 }]);
});

const inSanFrancisco = { calls: [["weather", { location: "San Francisco" }]] };

test.each([
  ["openai-chat/tool-call.sse", { calls: [["get_capital", { country: "UK" }]] }],
  ["openai-chat/text-after-tool.sse", { text: "The capital of the UK is London." }],
  [
    "deepseek/deepseek-tool-call.chunks.txt",
    { ...inSanFrancisco, thinking: expect.stringContaining("weather") },
  ],
  ["mistral/mistral-tool-call.chunks.txt", inSanFrancisco],
  [
    "mistral/mistral-incremental-tool-call.chunks.txt",
    { calls: [["webSearchTool", { query: "current Berlin weather" }]] },
  ],
  ["groq/tool-use-failed.sse", { message: expect.stringContaining("validation failed") }],
  ["openrouter/mid-stream-error.sse", { message: expect.stringContaining("Token limit reached") }],
])("%s", async (file, expected) => {
  expect(await decode(file)).toMatchObject(expected);
});
