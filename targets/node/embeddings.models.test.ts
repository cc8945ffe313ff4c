import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { Agent, memoryStore, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { installed, serveSite, startChromium } from "../browser/chromium.fixture.js";
import { deno } from "../deno/deno.fixture.js";
import { embedTexts, leastCosine, TEXTS } from "../suite/embedding.fixture.js";
import { bundle } from "../suite/host.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";
import { transformersPipeline } from "../suite/transformers.fixture.js";
import { jsonLines, project } from "./cli/cli.fixture.js";
import {
  memory,
  onnxEmbedder,
  onnxReranker,
  openIndex,
  selectTools,
  transformersEmbedder,
} from "./embeddings.js";
import { embedderFolder } from "./models/servers.fixture.js";

const folder = await embedderFolder();
const [weights, tokenizer] = ["onnx/model_quantized.onnx", "tokenizer.json"].map((path) =>
  join(folder, path),
);
const denoProject = await scriptProject(new URL("../deno/embed.fixture.ts", import.meta.url));
const embedder = onnxEmbedder();

const pipeline = await transformersPipeline();
const reference = [];
for (const text of TEXTS) reference.push((await pipeline(text, { pooling: "mean", normalize: true })).data);

describe("embeddings agree with those of Transformers.js", () => {
  test("on Node, with no network once the model is there", async () => {
    vi.stubGlobal("fetch", () => expect.unreachable("It used the network."));
    onTestFinished(() => vi.unstubAllGlobals());
    const bytes = { weights: readFileSync(weights), tokenizer: readFileSync(tokenizer) };
    for (const made of [embedder, onnxEmbedder({ model: bytes, id: "bytes", engine: "wasm" })]) {
      expect(leastCosine(await embedTexts(made), reference)).toBeGreaterThanOrEqual(0.99);
    }
  });

  test.each([
    ["wasm", "--allow-read"],
    ["wasm", "--allow-read --allow-env"],
    ["native", "--allow-read --allow-env=ORT_DISABLE_TELEMETRY --allow-ffi=node_modules"],
  ])("on Deno, on the %s engine with %s", async (expected, flags) => {
    const { engine, vectors } = await denoProject.run(deno(flags, folder));
    expect(engine).toBe(expected);
    expect(leastCosine(vectors, reference)).toBeGreaterThanOrEqual(0.99);
  });

  test("in Chromium, in a worker, which an abort leaves usable", async () => {
    const site = await serveSite("embed-page.fixture.ts", {
      "/embed-worker.js": await bundle(new URL("../browser/embed-worker.ts", import.meta.url)),
      "/ort-wasm-simd-threaded.wasm": { file: installed("onnxruntime-web/dist/ort-wasm-simd-threaded.wasm") },
      "/model/tokenizer.json": { file: tokenizer },
      "/model/onnx/model_quantized.onnx": { file: weights },
    });
    const browser = await startChromium();
    onTestFinished(() => Promise.all([site.stop(), browser.stop()]));
    const tab = await browser.open(site.url);
    const { vectors, failures } = await tab.evaluate(async () => {
      const { onnxEmbedder, embedTexts } = globalThis;
      const made = onnxEmbedder({ model: "/model" });
      await made.load();
      const attempts = [
        made.embed(Array(5000).fill("many"), { signal: AbortSignal.timeout(50) }),
        onnxEmbedder({ model: "/absent" }).load(),
        onnxEmbedder({ model: "/model", workerURL: "/absent.js" }).load(),
      ];
      const failures = await Promise.all(
        attempts.map((attempt) => attempt.catch(({ name, code }) => (name === "VictorError" ? code : name))),
      );
      return { failures, vectors: await embedTexts(made) };
    });
    expect(failures).toEqual(["TimeoutError", "model_not_found", "engine_failed"]);
    expect(leastCosine(vectors, reference)).toBeGreaterThanOrEqual(0.99);
    expect(tab.workers().map((worker) => new URL(worker.url()).pathname)).toContain("/embed-worker.js");
  });

  test("through the adapter for its pipeline", async () => {
    const adapted = transformersEmbedder(pipeline, { id: "all-MiniLM-L6-v2" });
    expect(adapted.maxTokens).toBe(512);
    // Padding and the scale of a batch move a quantised model's vectors a little.
    expect(leastCosine(await embedTexts(adapted), reference)).toBeGreaterThanOrEqual(0.95);
  });
});

test("an index that one engine made is searched by the other", async () => {
  const engines = [embedder, onnxEmbedder({ engine: "wasm" })];
  expect(await embedder.load()).toMatchObject({ engine: "native" });
  expect(leastCosine(await embedTexts(engines[0]), await embedTexts(engines[1]))).toBeGreaterThan(0.99);

  const answers = {
    "When is my boat?": "The ferry leaves at nine.",
    "kitten meals": "Feed the cat twice a day.",
    "irrigating vegetables": "The tomatoes need water.",
  };
  for (const [writer, reader] of [engines, engines.toReversed()]) {
    const store = memoryStore();
    const written = await openIndex({ embedder: writer, store });
    await written.add(Object.values(answers).map((text) => ({ id: text, text })));
    const index = await openIndex({ embedder: reader, store });
    for (const [text, id] of Object.entries(answers))
      expect(await index.search({ text, mode: "vector", k: 1 })).toMatchObject([{ id }]);
  }
});

test("a text's vector does not depend on the texts beside it", async () => {
  expect((await embedder.embed(TEXTS))[1]).toEqual((await embedder.embed([TEXTS[1]]))[0]);
});

test("texts in a script that the model does not know are near no other text", async () => {
  const [train, rice, again] = await embedder.embed(["รถไฟออกกี่โมง", "ฉันชอบกินข้าวผัด", "รถไฟออกกี่โมง"]);
  expect(Math.abs(leastCosine([train], [rice]))).toBeLessThan(0.2);
  expect(again).toEqual(train);
});

test("a folder with no model, and a file that is no model, say so", async () => {
  await expect(onnxEmbedder({ model: "./absent" }).embed(["a"])).rejects.toMatchObject({
    code: "model_not_found",
  });
  await expect(onnxEmbedder({ model: folder, file: "config.json" }).embed(["a"])).rejects.toMatchObject({
    code: "engine_failed",
  });
  await expect(onnxReranker({ model: folder }).score("a", ["b"])).rejects.toThrow("needs a cross-encoder");
});

test("memories and tools are found by meaning, with no word in common", async () => {
  const described = {
    get_forecast: "Rain, sun and temperature",
    play_song: "Start music",
    pay_bill: "Send money",
    book_table: "Reserve at a restaurant",
  };
  const tools = Object.entries(described).map(([name, description]) =>
    tool({
      name,
      description,
      input: z.object({ details: z.string().describe("all of them ".repeat(15)) }),
      execute() {},
    }),
  );
  const remembered = memory({ index: await openIndex({ embedder }), scope: "user" });
  for (const fact of ["I hate getting wet in the rain", "My bank is closed on Mondays"])
    await remembered.remember("user", fact);
  const model = scriptedModel(["Yes"]);
  await new Agent({ model, tools, use: [remembered, selectTools({ embedder, maxTokens: 200 })] }).run(
    "Will I need an umbrella today?",
  );

  const [{ tools: offered, messages }] = model.requests;
  expect(offered.map(({ name }) => name)).toEqual(["find_tools", "get_forecast", "use_tool"]);
  expect(messages.at(-1).parts[0].text).toMatch(/:\n- "I hate getting wet in the rain"$/);
});

test("victor index honours .gitignore and skips what is unchanged, and victor search finds by meaning", async () => {
  const { victor } = await project([], {
    "docs/pets.md": "\n# Pets\nFeed the cat twice a day.",
    "docs/tax.md": "Returns are due in April.",
    "docs/.gitignore": "secret.md\n",
    "docs/secret.md": "The kitten's food is hidden here.",
    "docs/photo.png": "\0",
  });
  const run = async (...args) => jsonLines((await victor([...args, "--json", "--embedder", folder])).stdout);
  expect(await run("index", "docs")).toMatchObject([
    { added: 3, skipped: [expect.stringContaining("photo.png")] },
  ]);
  expect(await run("index", "docs")).toMatchObject([{ added: 0, unchanged: 3, chunks: 0 }]);
  expect(await run("search", "kitten", "meals", "--folder", "docs", "-n", "1")).toMatchObject([
    { path: "docs/pets.md", line: 2 },
  ]);
  expect(await victor(["search", "x"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has no index"),
  });
  expect((await victor(["search", "x", "--folder", "docs"])).stderr).toMatch(
    /was made with the embedder.*--embedder/,
  );
});
