import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { sigmoid, TINY_MODEL } from "../../../src/embeddings/onnx/tiny-model.fixture.js";
import { onnxEmbedder, onnxReranker } from "../embeddings.js";
import { fakeHub } from "../models/hub.fixture.js";
import { workspace } from "../scratch.fixture.js";

const { weights, tokenizer } = TINY_MODEL;
const MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const plain = (count) => "plain ".repeat(count);

describe.each(["native", "wasm"])("a reranker on the %s engine", (engine) => {
  const reranker = onnxReranker({ model: TINY_MODEL, engine, maxTokens: 20, threads: 1 });

  test("scores each text by the sigmoid of its logit, with the query as the first of the pair", async () => {
    expect(await reranker.load()).toEqual({ engine, threads: 1 });
    expect(await reranker.score("good bad bad", ["good good", "", "bad"])).toEqual([2, 0, -2].map(sigmoid));
    expect(await reranker.score("good", [])).toEqual([]);
  });

  test("scores a long text by the best of its first eight passages, also after a close", async () => {
    await reranker.close();
    const texts = [`bad ${plain(50)} good good ${plain(30)} bad`, `${plain(200)} good`];
    expect(await reranker.score("plain", texts)).toEqual([2, 0].map(sigmoid));
  });
});

test("bad input and an engine that is not here are refused", async () => {
  const model = TINY_MODEL;
  expect(() => onnxReranker({ pooling: "cls" })).toThrow('no option "pooling"');
  expect(() => onnxReranker({ engine: "cuda" })).toThrow("engine must be one of");
  expect(() => onnxEmbedder({ threads: 0 })).toThrow("threads");
  expect(() => onnxEmbedder({ engine: "native", wasm: "/a.wasm" })).toThrow("takes no `wasm`");
  await expect(onnxReranker({ model, engine: "webgpu" }).load()).rejects.toThrow("only in a browser");
  await expect(onnxReranker({ model }).score(["a"])).rejects.toThrow("a query and a list of strings");
  await expect(onnxEmbedder({ model, id: "tiny" }).embed(["a"])).rejects.toThrow("Use it with onnxReranker");
});

test("an embedder says how many tokens it reads", () => {
  const windows = [{}, { model: MULTILINGUAL }, { model: `./${MULTILINGUAL}/` }, { maxTokens: 256 }];
  expect(windows.map((options) => onnxEmbedder(options).maxTokens)).toEqual([512, 128, 128, 256]);
});

describe("from the hub", () => {
  test("the known models ask for their own file and no other", async () => {
    const files = { "tokenizer.json": tokenizer, "model_quint8_avx2.onnx": weights };
    const { downloads } = await fakeHub({ ...files, "model_quantized.onnx": weights });
    await onnxReranker().load();
    await onnxEmbedder({ model: MULTILINGUAL }).load();
    expect(downloads.map(({ url }) => url).filter((url) => url.endsWith(".onnx"))).toEqual([
      "/cross-encoder/ms-marco-MiniLM-L6-v2/resolve/233902d25c440f23af6f7d6e94d2946bac0bee0a/onnx/model_quint8_avx2.onnx",
      `/${MULTILINGUAL}/resolve/main/onnx/model_quint8_avx2.onnx`,
    ]);
  });

  test("another model gives the first usual file that it has, and then works offline", async () => {
    await fakeHub({ "tokenizer.json": tokenizer, "model.onnx": weights });
    const score = () => onnxReranker({ model: "some/model" }).score("a", ["good"]);
    expect(await score()).toEqual([sigmoid(1)]);
    vi.stubEnv("VICTOR_OFFLINE", "1");
    expect(await score()).toEqual([sigmoid(1)]);
  });

  test("a model with no ONNX file says what to do", async () => {
    await fakeHub({ "tokenizer.json": tokenizer });
    await expect(onnxEmbedder({ model: "some/model" }).load()).rejects.toMatchObject({
      code: "model_not_found",
      message: expect.stringMatching(/has none of .*onnx\/model\.onnx.*`file`/),
    });
  });
});

test("the native engine runs only with its telemetry off, which a worker thread cannot arrange", async () => {
  const built = new URL("../../../dist/targets/node/embeddings.js", import.meta.url);
  const cwd = workspace({
    "model/tokenizer.json": tokenizer,
    "model/onnx/model.onnx": weights,
    "main.mjs": `
      import { once } from "node:events";
      import { isMainThread, Worker } from "node:worker_threads";
      import { onnxReranker } from "${built}";
      const inWorker = async () => isMainThread && once(new Worker(new URL(import.meta.url)), "exit");
      await inWorker();
      console.log((await onnxReranker({ model: "./model" }).load()).engine, process.env.ORT_DISABLE_TELEMETRY);
      await inWorker();`,
  });
  const HOME = workspace();
  const { stdout } = await promisify(execFile)(process.execPath, ["main.mjs"], { cwd, env: { HOME } });
  expect(stdout).toBe("wasm undefined\nnative 1\nnative 1\n");
  // With telemetry on, it would keep an id of the machine here.
  expect(readdirSync(HOME)).toEqual([]);
});
