import { expect, test } from "vitest";
import * as embeddings from "../../embeddings.js";
import { connectMcp, fromMcp, mcpBridge } from "../mcp/index.js";
import { telemetry } from "../telemetry/index.js";
import * as providers from "./index.js";

const { chatFormat, promptedTools, discoverLocalServers, listModels, ...makers } = providers;
const { ollamaEmbedder, openaiCompatibleEmbedder, workersAiEmbedder } = embeddings;
const all = { ...makers, ollamaEmbedder, openaiCompatibleEmbedder, workersAiEmbedder };
const baseURL = "http://127.0.0.1:1/v1";

test.each(Object.keys(all))("%s refuses a misspelt `local`, and acts on the right one", (name) => {
  const isAiSdk = name === "fromAiSdk";
  const model = isAiSdk ? { specificationVersion: "v3", doStream() {} } : "a/b";
  const needed = isAiSdk ? {} : { baseURL, ...(name === "workersAiEmbedder" && { accountId: "a" }) };
  const make = (options) => all[name](model, { ...needed, ...options });
  expect(() => make({ Local: false })).toThrow(`${name}() has no option "Local". Did you mean "local"?`);
  expect(() => make({ local: "false" })).toThrow("local must be one of true, false");
  expect([make({ local: true }).local, make({ local: false }).local]).toEqual([true, false]);
});

const server = (settings) => connectMcp({ mcpServers: { s: { url: baseURL, ...settings } } });

test.each([
  [() => providers.llamacpp("m", { checkpoint: 0 }), '"checkpoints"?'],
  [() => providers.openai("m", { api_key: "k" }), '"apiKey"?'],
  [() => providers.openai("m", { api: "Chat" }), "api must be one of"],
  [() => providers.groq("m", { price: { input: 1, ouput: 2 } }), '"output"?'],
  [() => listModels("ollama", { baseUrl: baseURL }), '"baseURL"?'],
  [() => discoverLocalServers({ fech() {} }), '"fetch"?'],
  [() => embeddings.onnxEmbedder({ modle: "./m" }), '"model"?'],
  [() => embeddings.onnxEmbedder({ prefixes: { documents: "d" } }), '"document"?'],
  [() => embeddings.transformersEmbedder(() => {}, { id: "m", poolling: "cls" }), '"pooling"?'],
  [() => embeddings.selectTools({ maxToken: 1 }), '"maxTokens"?'],
  [() => telemetry({ captureContents: false }), '"captureContent"?'],
  [() => telemetry({ captureContent: "false" }), "captureContent must be"],
  [() => fromMcp({}, { needApproval: true }), '"needsApproval"?'],
  [() => mcpBridge({}, { needApproval: true }), '"needsApproval"?'],
  [() => connectMcp({ mcpServers: {} }, { needApproval: true }), '"needsApproval"?'],
  [() => server({ disable: true }), '"disabled"?'],
  [() => server({ disabled: "true" }), "disabled must be"],
  [() => server({ envFile: ".env" }), 'no option "envFile"'],
])("a mistake is refused before anything is done (%#)", async (make, words) => {
  await expect((async () => make())()).rejects.toMatchObject({
    code: "invalid_argument",
    message: expect.stringContaining(words),
  });
});

test("an MCP server that is not enabled is skipped, and an editor's own settings are passed over", async () => {
  expect((await server({ enabled: false })).tools).toEqual([]);
  const fetch = async () => new Response(null, { status: 500 });
  const mcpServers = { s: { type: "http", url: baseURL, autoApprove: [] } };
  const codes = [];
  await connectMcp({ mcpServers }, { fetch, onFailure: ({ code }) => codes.push(code) });
  expect(codes).toEqual(["service_failed"]);
});
