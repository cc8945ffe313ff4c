import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listModels, llamacpp } from "../../../src/adapters/providers/index.js";
import { toolboxOf } from "../../../src/core/agent/tool.js";
import { reflectionTeam, team } from "../../../src/core/teams/index.js";
import { openaiCompatibleEmbedder, openIndex } from "../../../src/embeddings.js";
import { presets } from "../../../src/tools/index.js";
import { jsonLines, project } from "../cli/cli.fixture.js";
import { localWorkspace } from "../index.js";
import { workspace } from "../scratch.fixture.js";
import { longThread, testRealModel, WINDOW } from "./real-model.fixture.js";
import { CALLING_MODEL, startLlamaCpp } from "./servers.fixture.js";

describe.each([
  { calls: "prompted", native: false },
  { calls: "native", native: true },
])("llama.cpp with $calls calls", ({ native }) => {
  let server;
  beforeAll(async () => {
    server = await startLlamaCpp({ model: native ? CALLING_MODEL : undefined, contextWindow: WINDOW });
  });
  afterAll(() => server?.stop());

  testRealModel(() => llamacpp("any", { baseURL: server.baseURL, toolMode: native ? "native" : "auto" }));

  test("counts under 600 tokens for the preset minimal, and under 1,500 for default", async () => {
    for (const [preset, limit] of Object.entries({ minimal: 600, default: 1500 })) {
      const { specs } = toolboxOf(presets[preset](localWorkspace(".")));
      const content = JSON.stringify(specs.map((spec) => ({ type: "function", function: spec })));
      const reply = await fetch(new URL("/tokenize", server.baseURL), {
        method: "POST",
        body: JSON.stringify({ content }),
      });
      expect((await reply.json()).tokens.length).toBeLessThan(limit);
    }
  });

  test("tells its window, and whether the template has tools", async () => {
    const models = await listModels("llamacpp", { baseURL: server.baseURL });
    expect(models).toMatchObject([{ contextWindow: WINDOW, supportsTools: native }]);
  });
});

test("reflection, a vote and a handoff complete", async () => {
  const server = await startLlamaCpp({ contextWindow: WINDOW });
  onTestFinished(() => server.stop());
  const shared = {
    model: llamacpp("any", { baseURL: server.baseURL }),
    temperature: 0,
    maxOutputTokens: 150,
  };
  const task = "What is the capital of France?";

  const reflected = await reflectionTeam({ ...shared, maxRounds: 2 }).run(task);
  expect(reflected).toMatchObject({ status: "done", satisfied: expect.any(Boolean) });
  const members = [
    { id: "ann", role: "geographer" },
    { id: "bob", role: "historian" },
    { id: "cy", role: "cook" },
  ];
  const voted = await team({ ...shared, formation: "ensemble", members, choices: ["Paris", "Rome"] }).run(
    task,
  );
  expect(voted).toMatchObject({
    status: "done",
    turns: members.map(() => ({ decision: { answer: expect.any(String) } })),
  });
  const handed = await team({ ...shared, formation: "handoff", members: members.toReversed() }).run(task);
  expect(handed).toMatchObject({ status: "done" });
});

test("a thread's cache outlives a restart and another thread, and the doctor measures the reuse", async () => {
  const settings = { args: ["--slot-save-path", workspace(), "--cache-ram", "0"] };
  let server = await startLlamaCpp(settings);
  onTestFinished(() => server.stop());
  const [send, model] = [longThread(), () => llamacpp("any", { baseURL: server.baseURL })];
  const first = await send(model());
  await server.stop();
  server = await startLlamaCpp(settings);
  expect((await send(model())).cachedTokens).toBeGreaterThanOrEqual(first.inputTokens);

  const { victor } = await project();
  const checks = jsonLines((await victor(["doctor", "--json", "--base-url", server.baseURL])).stdout);
  const [report] = checks.find(({ check }) => check === "servers").servers;
  expect(report.models).toMatchObject([
    { contextWindow: 2048, slots: 1, supportsTools: false, savesCache: true },
  ]);
  expect(report.cache.share).toBeGreaterThan(0.9);
  expect(report.advice).toContainEqual(expect.stringContaining("-c 8192"));
  expect((await send(model())).cachedTokens).toBeGreaterThan(first.inputTokens);
});

test("the OpenAI-compatible embedder works on llama.cpp", async () => {
  const server = await startLlamaCpp({ args: ["--embeddings", "--pooling", "mean"] });
  onTestFinished(server.stop);
  const index = await openIndex({
    embedder: openaiCompatibleEmbedder("any", { baseURL: `${server.baseURL}/v1` }),
  });
  await index.add(["one two", "", "a red fox"].map((text) => ({ id: `[${text}]`, text })));
  expect(await index.search({ text: "a red fox", k: 1 })).toMatchObject([
    { id: "[a red fox]", score: expect.closeTo(1) },
  ]);
});
