import { expect, test } from "vitest";
import { Agent } from "../../index.js";
import * as providers from "./index.js";

const ALL = {
  temperature: 0.1,
  topP: 0.2,
  topK: 3,
  seed: 4,
  presencePenalty: 0.5,
  frequencyPenalty: 0.6,
  repeatPenalty: 1.7,
};
const OPENAI = { temperature: 0.1, top_p: 0.2, seed: 4, presence_penalty: 0.5, frequency_penalty: 0.6 };

/** The body of the request for a reply. */
async function bodyWith(provider, id, sampling) {
  let body: unknown;
  const fetch = async (_, init) => {
    if (init.body && /"(?:messages|contents|input)"/.test(init.body)) body = JSON.parse(init.body);
    return new Response("{}", { status: 404 });
  };
  const model = providers[provider](id, { apiKey: "key", fetch });
  const error = await new Agent({ model, maxRetries: 0, ...sampling }).run("Hi").catch((failure) => failure);
  return body ?? Promise.reject(error);
}

const only = (...names) => Object.fromEntries(names.map((name) => [name, ALL[name]]));
const { repeatPenalty, ...BUT_REPEAT } = ALL;

test.each([
  ["llamacpp", "m", ALL, { ...OPENAI, top_k: 3, repeat_penalty: 1.7 }],
  ["vllm", "m", ALL, { ...OPENAI, top_k: 3, repetition_penalty: 1.7 }],
  ["ollama", "m", ALL, { options: { ...OPENAI, top_k: 3, repeat_penalty: 1.7 } }],
  ["google", "gemini-2.5-flash", BUT_REPEAT, { generationConfig: BUT_REPEAT }],
  ["anthropic", "claude-haiku-4-5", only("topP", "topK"), { top_p: 0.2, top_k: 3 }],
  ["mistral", "m", only("seed"), { random_seed: 4 }],
  ["openai", "gpt-4.1", only("topP"), { top_p: 0.2 }],
])("%s is sent the sampling under its own names", async (provider, id, sampling, fields) => {
  expect(await bodyWith(provider, id, sampling)).toMatchObject(fields);
});

test("a setting that the provider lacks is refused, and so is one out of range", async () => {
  await expect(bodyWith("anthropic", "claude-haiku-4-5", { seed: 1 })).rejects.toThrow(
    "anthropic has no seed",
  );
  await expect(bodyWith("ollama", "m", { topP: 80 })).rejects.toThrow("topP must be a number from 0 to 1");
});
