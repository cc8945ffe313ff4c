import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { onnxEmbedder } from "../../node/embeddings.js";
import { embedderFolder } from "../../node/models/servers.fixture.js";
import { leastCosine, TEXTS } from "../../suite/embedding.fixture.js";
import { bundle } from "../../suite/host.fixture.js";
import { ISOLATED, installed, serveFiles, siteFiles } from "../chromium.fixture.js";
import { useEngine } from "../engine-site.fixture.js";
import { ENGINES } from "../engines.fixture.js";

const folder = await embedderFolder();
const texts = TEXTS.slice(0, -1);
const native = await onnxEmbedder({ engine: "native" }).embed(texts);

const files = await siteFiles("embed-page.fixture.ts", {
  "/embed-worker.js": await bundle(new URL("../embed-worker.ts", import.meta.url)),
});
function find(path) {
  const file = path.startsWith("/model/")
    ? join(folder, path.slice("/model".length))
    : installed(`onnxruntime-web/dist${path}`);
  return files[path] ?? (existsSync(file) ? { file } : undefined);
}
const [site, isolatedSite] = [await serveFiles(find), await serveFiles(find, ISOLATED)];
afterAll(() => void [site.stop(), isolatedSite.stop()]);

/** In the page: makes the globals `embedder` and `index`, and says where the model runs. */
async function openNotes() {
  globalThis.embedder = globalThis.onnxEmbedder({ model: "/model", threads: 2 });
  globalThis.index = await openIndex({ embedder, store: await openStore("notes") });
  return embedder.load();
}

const embed = async (texts) => (await embedder.embed(texts)).map((vector) => [...vector]);

describe.each(ENGINES)("%s", (engine) => {
  const { newTab } = useEngine(engine, site.url);

  test("an index that the embedder filled is searched after a reload, with the model from the cache", async () => {
    const tab = await newTab();
    expect(await tab.evaluate(openNotes)).toEqual({ engine: "wasm", threads: 1 });
    expect(leastCosine(await tab.evaluate(embed, texts), native)).toBeGreaterThan(0.99);
    await tab.evaluate(() =>
      index.add([
        { id: "ferry", text: "The ferry leaves at nine." },
        { id: "soup", text: "Simmer the lentils for an hour." },
      ]),
    );

    site.requests.length = 0;
    await tab.reload();
    await tab.evaluate(openNotes);
    const best = (text) => tab.evaluate(async (text) => (await index.search({ text }))[0].id, text);
    expect([await best("When is the boat?"), await best("How long do I cook it?")]).toEqual([
      "ferry",
      "soup",
    ]);
    expect(site.requests.join()).not.toContain(".onnx");
  });

  // engines.models.test.ts has Chromium's threads.
  if (engine === "chromium") return;

  const threads = engine === "firefox" ? 1 : 2;
  test(`an isolated page runs the model on ${threads} of the 2 threads that it asks for`, async () => {
    const tab = await newTab(isolatedSite.url);
    expect(await tab.evaluate(openNotes)).toEqual({ engine: "wasm", threads });
    expect(leastCosine(await tab.evaluate(embed, texts), native)).toBeGreaterThan(0.99);
  });
});
