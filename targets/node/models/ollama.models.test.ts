import { availableParallelism } from "node:os";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { listModels, ollama } from "../../../src/adapters/providers/index.js";
import { embedded } from "../embedded/embedded.js";
import { agentOn, testRealModel, WINDOW } from "./real-model.fixture.js";
import { startOllama } from "./servers.fixture.js";

// Ollama counts the machine's cores, which may be more than this process may use.
const providerOptions = { options: { num_thread: availableParallelism() } };

let server;
beforeAll(async () => {
  server = await startOllama();
});
afterAll(() => server?.stop());

describe.each([
  { calls: "prompted", name: "plain", toolMode: "auto" },
  { calls: "native", name: "native", toolMode: "native" },
])("Ollama with $calls calls", ({ name, toolMode }) => {
  testRealModel(
    () => ollama(name, { baseURL: server.baseURL, contextWindow: WINDOW, toolMode, providerOptions }),
    {
      cacheIsReported: false,
    },
  );
});

test("Ollama tells which templates have tools", async () => {
  const models = await listModels("ollama", { baseURL: server.baseURL });
  const toolsByModel = Object.fromEntries(models.map(({ id, supportsTools }) => [id, supportsTools]));
  expect(toolsByModel).toEqual({ "plain:latest": false, "native:latest": true });
});

test("a model that Ollama has is run where it is", async () => {
  vi.stubEnv("OLLAMA_MODELS", server.folder);
  const model = embedded("ollama:plain", { contextWindow: 512 });
  const result = await agentOn(model, { maxOutputTokens: 12 })
    .run("Name the capital city of France.")
    .finally(model.close);
  expect(result.text).toContain("Paris");
});

test("Ollama's refusal of a model that is not pulled says how to pull it", async () => {
  await expect(agentOn(ollama("absent", { baseURL: server.baseURL })).run("Hello")).rejects.toMatchObject({
    code: "model_not_found",
    message: expect.stringContaining("ollama pull absent"),
  });
});

test("the window of a loaded model is learnt and kept, and a reply that fills it says so", async () => {
  const options = { baseURL: server.baseURL, providerOptions };
  await agentOn(ollama("plain", { ...options, contextWindow: 256 }), { maxOutputTokens: 1 }).run("Hi");
  const model = ollama("plain", options);
  // The prompt leaves four tokens, so the window ends the reply whatever the model writes.
  const result = await agentOn(model, { maxOutputTokens: 100 }).run(
    `${"la ".repeat(235)}Tell a long story about a fox.`,
  );
  expect(model.contextWindow).toBe(256);
  expect(await listModels("ollama", { baseURL: server.baseURL })).toContainEqual(
    expect.objectContaining({ contextWindow: 256 }),
  );
  expect(result.reason).toBe("length");
  expect(result.usage.inputTokens + result.usage.outputTokens).toBeLessThanOrEqual(257);
});
