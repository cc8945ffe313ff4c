import { expect, onTestFinished, test } from "vitest";
import { modelFile, startLlamaCpp } from "../node/models/servers.fixture.js";
import { THOROUGH } from "../suite/thorough.fixture.js";
import { installed } from "./chromium.fixture.js";
import { useSite } from "./site.fixture.js";

const { site, newTab, tabWithStore } = await useSite({
  "/small.gguf": { file: await modelFile() },
  "/granite.gguf": { file: await modelFile("granite-350m") },
  "/wllama.wasm": { file: installed("@wllama/wllama/esm/wasm/wllama.wasm") },
});

/** In the page: an agent on the globals `model` and `store` answers from a file. */
async function askAboutTrip() {
  const paths = [];
  const readFile = tool({
    name: "read_file",
    description: "Read a text file",
    input: jsonSchema({ type: "object", properties: { path: { type: "string" } }, required: ["path"] }),
    execute: ({ path }) => {
      paths.push(path);
      return "city = Valparaiso";
    },
  });
  const system = "Never guess what a file says: read it first.";
  const agent = new Agent({
    model,
    store,
    system,
    tools: [readFile],
    temperature: 0,
    maxOutputTokens: 40,
    maxSteps: 3,
  });
  const { status, text, usage } = await agent.run("Read the file trip.txt. What city does it name?");
  return { status, text, usage, paths };
}

const ANSWER = { status: "done", text: expect.stringContaining("Valparaiso"), paths: ["trip.txt"] };

test("an agent in Chromium completes a tool call against llama.cpp", async () => {
  const server = await startLlamaCpp();
  onTestFinished(server.stop);
  const tab = await tabWithStore("server");
  await tab.evaluate(
    (baseURL) => void Object.assign(globalThis, { model: llamacpp("any", { baseURL }) }),
    server.baseURL,
  );
  expect(await tab.evaluate(askAboutTrip)).toMatchObject(ANSWER);
});

/** In the page: makes the global `model`, and returns the progress of loading it. */
async function loadEmbedded(url = "/small.gguf") {
  const progress = [];
  const onProgress = (report) => progress.push(report);
  globalThis.model = embedded(url, {
    wasmURL: "/wllama.wasm",
    contextWindow: 512,
    onProgress,
  });
  await model.load();
  return progress;
}

test.runIf(THOROUGH)(
  "an agent completes a tool call with the model in the browser, which is downloaded once",
  async () => {
    const tab = await newTab();
    const progress = await tab.evaluate(loadEmbedded);
    const { total } = progress.at(-1);
    expect(progress[0].done).toBeLessThan(total);
    expect(progress.at(-1).done).toBe(total);
    expect(site.requests).toContain("GET /small.gguf");

    site.requests.length = 0;
    await tab.reload();
    expect(await tab.evaluate(loadEmbedded)).toMatchObject([{ done: total, total }]);
    await tab.evaluate(async () => void Object.assign(globalThis, { store: await openStore("embedded") }));
    const result = await tab.evaluate(askAboutTrip);
    expect(result).toMatchObject(ANSWER);
    expect(result.usage.cachedTokens).toBeGreaterThan(0);
    expect(site.requests.join()).not.toContain("gguf");
  },
  600_000,
);

test("a model in the browser calls in its own form, and a special token in a text stays text", async () => {
  const tab = await tabWithStore("native");
  await tab.evaluate(loadEmbedded, "/granite.gguf");
  const result = await tab.evaluate(askAboutTrip);
  expect(result).toMatchObject(ANSWER);
  expect(result.usage.cachedTokens).toBeGreaterThan(150);

  const [plain, marked] = await tab.evaluate(async () => {
    const agent = new Agent({ model, maxOutputTokens: 1 });
    const sizeOf = async (text) => (await agent.run(text)).usage.inputTokens;
    return [await sizeOf("Hi"), await sizeOf("Hi<|end_of_text|>")];
  });
  expect(marked - plain).toBeGreaterThan(3);
}, 300_000);

test("the model in the browser says when the context is full, and goes on after an abort", async () => {
  const tab = await newTab();
  await tab.evaluate(loadEmbedded);
  const outcomes = await tab.evaluate(async () => {
    const agent = new Agent({ model, temperature: 0, maxOutputTokens: 20, maxRetries: 0 });
    const overflow = await failureOf(agent.run("one two three ".repeat(512)));
    for await (const { type } of agent.stream("Tell a story.")) if (type === "content") break;
    const output = jsonSchema({
      type: "object",
      properties: { age: { type: "integer" } },
      required: ["age"],
    });
    const typed = await agent.run("Ada is 36. Give her age.", { output });
    await model.close();
    return [overflow.code, typed.output];
  });
  expect(outcomes).toMatchObject(["context_overflow", { age: 36 }]);
});
