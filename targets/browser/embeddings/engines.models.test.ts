import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { installed as project } from "../../../examples/installed.fixture.js";
import { DEFAULT_MODEL, DEFAULT_REVISION } from "../../../src/embeddings/onnx/known-models.js";
import { sigmoid, TINY_MODEL } from "../../../src/embeddings/onnx/tiny-model.fixture.js";
import { onnxEmbedder } from "../../node/embeddings.js";
import { readModelFile } from "../../node/models/embedder-files.js";
import { embedderFolder } from "../../node/models/servers.fixture.js";
import { leastCosine, TEXTS } from "../../suite/embedding.fixture.js";
import { bundle } from "../../suite/host.fixture.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { ISOLATED, installed, serveFiles, startChromium } from "../chromium.fixture.js";

const SOFTWARE_GPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];
const folder = await embedderFolder();
const texts = TEXTS.slice(0, -1);
const native = await onnxEmbedder({ engine: "native" }).embed(texts);

const scripts = {
  "/": '<!doctype html><script type="module" src="/main.js"></script>',
  "/main.js": await bundle(new URL("../embed-page.fixture.ts", import.meta.url)),
  "/embed-worker.js": await bundle(new URL("../embed-worker.ts", import.meta.url)),
  "/gpu-worker.js": await bundle(new URL("../embed-gpu-worker.ts", import.meta.url)),
};
const fileAt = (file) => (existsSync(file) ? { file } : undefined);
const bundled = (path) => scripts[path] ?? fileAt(installed(`onnxruntime-web/dist${path}`));

async function open(find, headers = {}, args = []) {
  const site = await serveFiles(
    (path) => (path.startsWith("/model/") ? fileAt(join(folder, path.slice("/model".length))) : find(path)),
    headers,
  );
  const browser = await startChromium(args);
  onTestFinished(() => Promise.all([site.stop(), browser.stop()]));
  return browser.open(site.url);
}

const embedIn = (tab, options) =>
  tab.evaluate(
    async ({ options, texts }) => {
      const embedder = globalThis.onnxEmbedder({ model: "/model", ...options });
      const runsOn = await embedder.load();
      return { runsOn, vectors: (await embedder.embed(texts)).map((vector) => [...vector]) };
    },
    { options, texts },
  );

const rerankIn = (tab, options) =>
  tab.evaluate(
    async ({ model, options }) => {
      const reranker = globalThis.onnxReranker({ model, ...options });
      return [(await reranker.load()).engine, ...(await reranker.score("bad", ["good good", "bad"]))];
    },
    { model: TINY_MODEL, options },
  );

test.each([
  ["that is isolated", 2, ISOLATED],
  ["that is not isolated", 1, {}],
])("a page %s runs the model on %i threads", async (_, threads, headers) => {
  const tab = await open(bundled, headers);
  const { runsOn, vectors } = await embedIn(tab, { threads: 2 });
  expect(runsOn).toEqual({ engine: "wasm", threads });
  await expect.poll(() => tab.workers().length).toBe(threads);
  expect(leastCosine(vectors, native)).toBeGreaterThan(0.99);
  expect(await rerankIn(tab)).toEqual(["wasm", sigmoid(2), sigmoid(-2)]);
  await expect(rerankIn(tab, { engine: "webgpu" })).rejects.toThrow("gpu-worker");
});

test("an isolated page whose worker may start no workers uses one thread", async () => {
  const policy = (path) => ({
    ...ISOLATED,
    ...(path !== "/" && { "content-security-policy": "worker-src 'none'" }),
  });
  expect((await embedIn(await open(bundled, policy), { threads: 2 })).runsOn.threads).toBe(1);
});

test("what Vite builds has threads too, in both workers", async () => {
  const root = project();
  writeFileSync(join(root, "index.html"), '<script type="module" src="main.js"></script>');
  writeFileSync(
    join(root, "main.js"),
    `import { onnxEmbedder } from "victor-edge/embeddings";
    import workerURL from "victor-edge/embeddings/gpu-worker?worker&url";
    globalThis.onnxEmbedder = ({ gpu, ...options }) => onnxEmbedder({ ...options, ...(gpu && { workerURL }) });`,
  );
  await build({ root, logLevel: "error" });
  const tab = await open((path) => fileAt(join(root, "dist", path === "/" ? "index.html" : path)), ISOLATED);
  for (const gpu of [false, true]) {
    const { runsOn, vectors } = await embedIn(tab, { threads: 2, gpu });
    expect(runsOn).toEqual({ engine: "wasm", threads: 2 });
    expect(leastCosine(vectors, native)).toBeGreaterThan(0.99);
  }
});

test("a GPU that is only imitated is used on request, and never for a quantised model", async () => {
  const [tab, workerURL] = [await open(bundled, {}, SOFTWARE_GPU), "/gpu-worker.js"];
  const scores = [sigmoid(2), sigmoid(-2)];
  expect(await rerankIn(tab, { workerURL })).toEqual(["wasm", ...scores]);
  expect(await rerankIn(tab, { workerURL, engine: "webgpu" })).toEqual(["webgpu", ...scores]);
  await expect(embedIn(tab, { workerURL, engine: "webgpu" })).rejects.toThrow("not quantised");
});

test.runIf(THOROUGH)("WebGPU makes the vectors that the native engine makes", async () => {
  const file = "onnx/model.onnx";
  await readModelFile({ kind: "hub", repository: DEFAULT_MODEL, revision: DEFAULT_REVISION }, file);
  const tab = await open(bundled, {}, SOFTWARE_GPU);
  const { vectors } = await embedIn(tab, { workerURL: "/gpu-worker.js", engine: "webgpu", file });
  expect(leastCosine(vectors, await onnxEmbedder({ file }).embed(texts))).toBeGreaterThan(0.9999);
  expect(leastCosine(vectors, native)).toBeGreaterThan(0.95);
});
