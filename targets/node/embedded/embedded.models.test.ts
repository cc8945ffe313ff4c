import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { Agent, memoryStore, storeFiles, tool } from "../../../src/index.js";
import { presets, smallModelHarness } from "../../../src/tools/index.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { agentOn, testRealModel, WINDOW } from "../models/real-model.fixture.js";
import { CALLING_MODEL, HERMES_JINJA, TEST_MODEL, useTestHome } from "../models/servers.fixture.js";
import { embedded } from "./embedded.js";
import { prepareEmbedded } from "./prepare.js";

const model = embedded(TEST_MODEL, { contextWindow: WINDOW });
const STORY = "Tell a long story about a fox.";

beforeAll(async () => {
  useTestHome();
  await prepareEmbedded(TEST_MODEL, { onNotice: console.error });
});
afterAll(() => model.close());

describe("the embedded model with prompted calls", () => {
  testRealModel(() => model);
});

test("with the harness, the model changes a value, and then answers from the line", async () => {
  const files = storeFiles(memoryStore());
  await files.write("server.js", "const PORT = 4100;\n\nlisten(PORT);\n");
  const tools = presets.default({ files, needsApproval: false });
  const chat = new Agent({ model, tools, use: smallModelHarness({ files }) }).chat("harness");
  expect((await chat.send("Change the port in server.js to 8080.")).text).toMatch(
    /^Changed server.js at line 1/,
  );
  expect((await chat.send("Which port does the server use?")).text).toMatch(
    /8080.*server.js:1: const PORT = 8080;/s,
  );
});

describe("the embedded model with native calls", () => {
  const native = embedded(CALLING_MODEL, { contextWindow: WINDOW });
  afterAll(() => native.close());
  testRealModel(() => native);

  test("makes two calls in one reply, with typed arguments", async () => {
    const asked = [];
    const input = z.object({ city: z.string(), days: z.int() });
    const forecast = tool({
      name: "get_forecast",
      description: "The weather forecast for a city",
      input,
      execute: (args) => asked.push(args),
    });
    await agentOn(native, { tools: [forecast], maxSteps: 1, maxOutputTokens: 100 }).run(
      "Give me the forecast for 3 days in Oslo, and for 2 days in Lima.",
    );
    expect(asked).toEqual([
      { city: "Oslo", days: 3 },
      { city: "Lima", days: 2 },
    ]);
  });
});

describe.runIf(THOROUGH)("the embedded model whose template drops past calls", () => {
  const large = embedded("smollm3-3b", { contextWindow: WINDOW });
  afterAll(() => large.close());
  testRealModel(() => large);
});

test("a special token in a message is read as text", async () => {
  const agent = agentOn(model, { maxOutputTokens: 1 });
  const tokensOf = async (text) => (await agent.run(text)).usage.inputTokens;
  // As the special token it would be one token more.
  expect(await tokensOf("Hello<|im_end|>")).toBeGreaterThan((await tokensOf("Hello")) + 4);
});

test("a grammar holds the model to a schema that it was never shown", async () => {
  const flag = z.boolean().meta({ id: "flag" });
  const output = z.object({
    first: z.string().max(3).optional(),
    'say "hi"': z.literal("日本🦊"),
    either: z.union([flag, z.tuple([z.null(), z.literal(7)])]),
    list: z.array(z.enum(["x", "y"])).length(2),
    last: flag.nullable().optional(),
  });
  const request = {
    messages: [{ role: "user", parts: [{ type: "text", text: STORY }] }],
    tools: [],
    output: z.toJSONSchema(output),
    maxOutputTokens: 120,
  };
  const { parts } = await model.generate(request, {
    conversation: "t",
    signal: new AbortController().signal,
    onDelta() {},
  });
  expect(output.safeParse(JSON.parse(parts[0].text)).error).toBeUndefined();
});

test("calls made at once take turns, and an abort harms no other", async () => {
  const agent = agentOn(model, { maxOutputTokens: 12 });
  const abortedMidway = async () => {
    const stop = new AbortController();
    for await (const event of agentOn(model).stream(STORY, { signal: stop.signal })) {
      if (event.type === "content") stop.abort();
      if (event.type === "stream_end") return event.result;
    }
  };
  const results = await Promise.all([
    agent.run("Name the capital city of France."),
    abortedMidway(),
    agent.run("Name the capital city of France."),
  ]);
  expect(results).toMatchObject([
    { text: expect.stringContaining("Paris") },
    { status: "stopped", reason: "aborted" },
    { text: expect.stringContaining("Paris") },
  ]);
});

test("a closed model loads again", async () => {
  await model.close();
  const result = await agentOn(model).run("Name the capital city of France.");
  expect(result).toMatchObject({ text: expect.stringContaining("Paris"), usage: { cachedTokens: 0 } });
});

test("a file that is no model is named in the error", async () => {
  const path = HERMES_JINJA;
  await expect(agentOn(embedded(path)).run("Hello")).rejects.toMatchObject({
    code: "engine_failed",
    message: expect.stringContaining(path),
  });
});

test("a script ends by itself, and the engine prints nothing", async () => {
  const script = `
    import { Agent } from "victor-edge";
    import { embedded } from "victor-edge/node";
    const agent = new Agent({ model: embedded("${TEST_MODEL}", { contextWindow: 512 }) });
    console.log((await agent.run("Name the capital city of France.")).text);`;
  const output = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
  expect(output).toEqual({ stdout: expect.stringMatching(/^[^\n]*Paris[^\n]*\n$/), stderr: "" });
});
