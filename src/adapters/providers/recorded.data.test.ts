import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callsOf, textOf } from "../../core/ports/message.js";
import { frames, optionsOf, requestOf } from "./cloud/cloud.fixture.js";
import * as providers from "./index.js";
import { DONE, generate, respond, user } from "./wire.fixture.js";

if (!process.env.VICTOR_TEST_DATA)
  throw new Error("Set VICTOR_TEST_DATA to the folder that holds recorded/.");
const FOLDER = join(process.env.VICTOR_TEST_DATA, "recorded");

/** A folder is named for its provider, but for these. */
const SOURCES = {
  "openai-chat": ["openai", { api: "chat" }],
  "openai-responses": ["openai"],
  lmstudio: ["openai"],
  "azure/azure-model-router.1.chunks.txt": ["azure", { api: "chat" }],
};
const sourceOf = (file) => SOURCES[file] ?? SOURCES[file.split("/")[0]] ?? [file.split("/")[0]];

/** The bodies that a file holds, framed as they were sent. */
function bodiesOf(file) {
  const bytes = readFileSync(join(FOLDER, file));
  if (!file.endsWith(".chunks.txt")) return [bytes];
  const text = bytes.toString().trim();
  if (file.startsWith("bedrock")) return [frames(...text.split("\n").map((line) => JSON.parse(line)))];
  const ending = text.includes('"choices"') ? DONE : "";
  return text
    .split(/\n(?=\{"type":"response\.created")/)
    .map((lines) => Buffer.from(`${lines.replace(/^.+$/gm, "data: $&\n")}\n${ending}`));
}

/** Decodes each reply whole and byte by byte, which must agree. */
async function decode(file) {
  const [provider, options] = sourceOf(file);
  const outcomeOf = (pieces) => {
    const fetch = async (_, { body }) =>
      body ? respond(pieces, file.includes("overflow") ? 400 : 200) : respond([], 404);
    return generate(providers[provider]("m", { ...optionsOf(provider), ...options, fetch })).catch(
      ({ code, retryable, message }) => ({ code, retryable, message }),
    );
  };
  const outcomes = [];
  for (const body of bodiesOf(file)) {
    outcomes.push(await outcomeOf([body]));
    expect(await outcomeOf([...body].map((byte) => Uint8Array.of(byte)))).toEqual(outcomes.at(-1));
  }
  return outcomes;
}

function summaryOf({ parts, usage, ...rest }) {
  if (!parts) return rest;
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens, reasoningTokens } = usage;
  return {
    ...rest,
    text: textOf(parts),
    thinking: textOf(parts, "thinking"),
    calls: callsOf(parts).map((call) => [call.name, JSON.parse(call.arguments)]),
    tokens: [inputTokens, outputTokens, cachedTokens, cacheWriteTokens, reasoningTokens]
      .join()
      .replace(/,+$/, ""),
  };
}

const has = (text) => expect.stringContaining(text);
const WEATHER = [["weather", { location: "San Francisco" }]];

/** `tokens` is input, output, read from the cache, written to it, and reasoning. */
const EXPECTED = {
  "anthropic/anthropic-clear-thinking.1.chunks.txt": {
    text: "925 ÷ 5 = 185",
    thinking: has("The previous result was 925."),
    tokens: "69,53,0,0",
  },
  "anthropic/anthropic-code-execution-20260120-prompt-cache.1.chunks.txt": {
    text: has("is **650**."),
    tokens: "9632,198,6289,3337,0",
  },
  "anthropic/anthropic-json-tool.2.chunks.txt": {
    text: has("JSON response tool"),
    calls: [["json", { elements: [{ temperature: 58 }] }]],
    tokens: "849,47,0,0",
  },
  "anthropic/anthropic-text.chunks.txt": { text: has("How are you doing today?"), tokens: "12,30,0,0" },
  "anthropic/anthropic-tool-no-args.chunks.txt": {
    text: has("issue list"),
    calls: [["updateIssueList", {}]],
    tokens: "565,48,0,0",
  },
  "azure/azure-model-router.1.chunks.txt": { text: "Capital of Denmark.", tokens: "15,78,0,,64" },
  "azure/azure-text.1.chunks.txt": { text: "Hello", tokens: "11,11,0,,0" },
  "azure/azure-tool-call.1.chunks.txt": { calls: WEATHER, tokens: "45,24,0,,0" },
  "bedrock/amazon-bedrock-reasoning.chunks.txt": {
    text: has("There are **3**"),
    thinking: has("Let me count"),
    tokens: "51,94",
  },
  "bedrock/thinking.eventstream.bin": {
    text: has("nice to meet you"),
    thinking: has("greeted me"),
    tokens: "36,73",
  },
  "bedrock/tool-call.eventstream.bin": {
    text: has("capital of France"),
    calls: [["get_temperature", { city: "Paris" }]],
    tokens: "471,91",
  },
  "deepseek/deepseek-tool-call.chunks.txt": {
    thinking: has("weather"),
    calls: WEATHER,
    tokens: "339,83,320,,39",
  },
  "google/google-stream-no-args-tool-call.chunks.txt": {
    thinking: has("Processing User Requests"),
    calls: [["read_theme", {}], ...[..."ABC"].map((id) => ["read_screen", { id }])],
    tokens: "249,241,,,183",
  },
  "google/google-text.chunks.txt": { text: has("There are **3**"), tokens: "9,208,,,185" },
  "google/google-tool-call-gemini3.chunks.txt": { calls: WEATHER, tokens: "29,819,,,804" },
  "groq/groq-tool-call.chunks.txt": { calls: [["weather", {}]], tokens: "210,15" },
  "groq/tool-use-failed.sse": { code: "stream_error", retryable: true, message: has("validation failed") },
  "llamacpp/llamacpp-overflow.json": { code: "context_overflow", retryable: false },
  "llamacpp/llamacpp-text.sse": { text: "tXd", finish: "length", tokens: "320,3,319" },
  "lmstudio/lmstudio-tool-call.1.chunks.txt": {
    text: has("current weather"),
    thinking: has("is asking"),
    calls: WEATHER,
    tokens: "182,61,2,,48",
  },
  "mistral/mistral-incremental-tool-call.chunks.txt": {
    calls: [["webSearchTool", { query: "current Berlin weather" }]],
    tokens: "171,14,128",
  },
  "mistral/mistral-reasoning.chunks.txt": {
    text: "2 + 2 = 4",
    thinking: has("asking for 2+2"),
    tokens: "10,46",
  },
  "mistral/mistral-tool-call.chunks.txt": { calls: WEATHER, tokens: "124,22" },
  "ollama/ollama-text.ndjson": { text: "wQH", finish: "length", tokens: "302,3" },
  "openai-chat/text-after-tool.sse": { text: "The capital of the UK is London.", tokens: "78,9,0,,0" },
  "openai-chat/tool-call.sse": { calls: [["get_capital", { country: "UK" }]], tokens: "53,15,0,,0" },
  "openai-responses/openai-error.1.chunks.txt": { code: "quota_exhausted", retryable: false },
  "openai-responses/openai-reasoning-encrypted-content.1.chunks.txt": [
    {
      thinking: has("12 plus 7"),
      calls: [["calculator", { a: 12, b: 7, op: "add" }]],
      tokens: "134,28,0,,0",
    },
    { calls: [["calculator", { a: 19, b: 3, op: "multiply" }]], tokens: "221,26,0,,0" },
    { calls: [["calculator", { a: 57, b: 10, op: "multiply" }]], tokens: "260,26,0,,0" },
    { text: "The final result is **570**.", tokens: "299,12,0,,0" },
  ],
  "openrouter/mid-stream-error.sse": {
    code: "stream_error",
    retryable: false,
    message: has("Token limit reached"),
  },
  "openrouter/reasoning.sse": {
    text: "2 + 2 = 4",
    thinking: has("simple arithmetic"),
    tokens: "43,36,0,,13",
  },
  "xai/xai-tool-call.chunks.txt": {
    thinking: has("First, the user is"),
    calls: WEATHER,
    tokens: "291,222,290,,196",
  },
  "zai/thinking.sse": { text: "4", thinking: has("Analyze the User"), tokens: "13,564,0,,561" },
};

test("every recording is listed", () => {
  const files = readdirSync(FOLDER, { recursive: true }).filter((path) => path.includes("/"));
  expect(files.sort()).toEqual(Object.keys(EXPECTED).sort());
});

test.each(Object.entries(EXPECTED))("%s", async (file, expected) => {
  const defaults = (one) => (one.code ? one : { finish: "stop", text: "", thinking: "", calls: [], ...one });
  expect((await decode(file)).map(summaryOf)).toMatchObject([expected].flat().map(defaults));
});

test.each([
  "anthropic/anthropic-clear-thinking.1.chunks.txt",
  "bedrock/amazon-bedrock-reasoning.chunks.txt",
  "bedrock/thinking.eventstream.bin",
  "google/google-text.chunks.txt",
  "google/google-tool-call-gemini3.chunks.txt",
  "openai-responses/openai-reasoning-encrypted-content.1.chunks.txt",
  "openrouter/reasoning.sse",
])("the signature in %s goes back to its model, and to no other", async (file) => {
  const recorded = readFileSync(join(FOLDER, file), "latin1").split("response.function_call_arguments")[0];
  const [, signature] = [...recorded.matchAll(/(?:[sS]ignature|encrypted_content)":"([^"]+)/g)].at(-1);
  const [{ parts }] = await decode(file);
  const request = { messages: [user("Hi"), { role: "assistant", parts }, user("Go on")] };
  const sentTo = async (id) => JSON.stringify((await requestOf(sourceOf(file)[0], id, request)).body);
  expect(await sentTo("m")).toContain(signature);
  expect(await sentTo("other")).not.toContain(signature);
});
