import { readFileSync } from "node:fs";
import { createClient } from "@libsql/client";
import { expect, onTestFinished, test } from "vitest";
import { workspace } from "../node/scratch.fixture.js";
import { bundle } from "../suite/host.fixture.js";
import { listen } from "../suite/listen.fixture.js";
import { INSECURE_HOST, installed, quotaOf } from "./chromium.fixture.js";
import { useSite } from "./site.fixture.js";

const { site, browser, newTab, tabWithStore } = await useSite({
  "/elsewhere/store-worker.js": await bundle(new URL("store-worker.ts", import.meta.url)),
  "/wllama.wasm": { file: installed("@wllama/wllama/esm/wasm/wllama.wasm") },
  "/page.gguf": "<!doctype html>",
  "/damaged.gguf": `GGUF${"\x03".repeat(2000)}`,
});

const failure = (code, words) => ({ code, message: expect.stringContaining(words) });

/** In the page: makes `bytes` the database of a new store, as SQLite's pool keeps it, and tries to open that. */
async function openOn({ name, bytes }) {
  await (await openStore(name)).close();
  let folder = await navigator.storage.getDirectory();
  for (const step of ["victor-edge", "stores", name, ".opaque"])
    folder = await folder.getDirectoryHandle(step);
  let database;
  for await (const handle of folder.values()) {
    const header = await (await handle.getFile()).slice(0, 4096).bytes();
    const isDatabase = new TextDecoder().decode(header).startsWith("/store.db\0");
    if (isDatabase) database = handle;
    let draft; // the worker lets go of its files a moment after it is ended
    while (!draft) draft = await handle.createWritable().catch(() => {});
    await new Blob([header, new Uint8Array(isDatabase ? bytes : [])]).stream().pipeTo(draft);
  }
  const error = await failureOf(openStore(name));
  return { error, after: [...(await (await database.getFile()).slice(4096).bytes())] };
}

test("a file that is no database is refused and left alone", async () => {
  const bytes = [...Buffer.from("These are my notes.\n".repeat(100))];
  const { error, after } = await (await newTab()).evaluate(openOn, { name: "notes", bytes });
  expect(error).toEqual(failure("store_unreadable", "not a SQLite database"));
  expect(after).toEqual(bytes);
});

test("a newer database is refused and left alone", async () => {
  const file = `${workspace()}/newer.db`;
  const schema = "CREATE TABLE victor_migrations (version); INSERT INTO victor_migrations VALUES (99)";
  await createClient({ url: `file:${file}` }).executeMultiple(schema);
  const bytes = [...readFileSync(file)];
  const { error, after } = await (await newTab()).evaluate(openOn, { name: "newer", bytes });
  expect(error).toEqual(failure("unsupported_format", "Upgrade victor-edge"));
  expect(after).toEqual(bytes);
});

test("a used-up quota says so, and the run goes on once there is room", async () => {
  const tab = await tabWithStore("small");
  const allow = await quotaOf(tab);
  await allow(500_000);
  const error = await tab.evaluate(() => {
    globalThis.agent = new Agent({ model: scriptedModel(() => "x".repeat(5e6)), store });
    return failureOf(agent.run("Hi", { thread: "t" }));
  });
  await allow();
  expect(error).toEqual(failure("store_full", "Free some space"));
  expect(await tab.evaluate(async () => (await agent.resume("t")).text.length)).toBe(5e6);
});

test("a file that the quota has no room for leaves the workspace as it was", async () => {
  const tab = await newTab();
  await tab.evaluate(() => opfsFiles().write("old", "kept"));
  const allow = await quotaOf(tab);
  await allow(500_000);
  const errors = await tab.evaluate(() =>
    Promise.all(["old", "new"].map((path) => failureOf(opfsFiles().write(path, new Uint8Array(5e6))))),
  );
  await allow();
  expect(errors).toEqual([failure("file_failed", "quota"), failure("file_failed", "quota")]);
  expect(await tab.evaluate(() => opfsFiles().list("."))).toEqual([{ name: "old", kind: "file" }]);
  expect(await tab.evaluate(() => opfsFiles().stat("old"))).toMatchObject({ size: 4 });
});

test("an insecure page is told to use HTTPS", async () => {
  const tab = await browser.open(site.url.replace("127.0.0.1", INSECURE_HOST));
  const errors = await tab.evaluate(() => {
    const model = embedded("/a.gguf", { wasmURL: "/wllama.wasm" });
    return Promise.all([openStore("a"), opfsFiles().list("."), model.load()].map(failureOf));
  });
  expect(errors).toEqual(Array(3).fill(failure("insecure_context", "HTTPS")));
});

test.each([
  ["", undefined, failure("invalid_argument", "A name must be")],
  ["a", "/missing.js", failure("worker_failed", "victor-edge/browser/worker")],
  ["a", "/elsewhere/store-worker.js", failure("worker_failed", "sqlite3.wasm")],
])("openStore(%j) with the worker at %s names the fix", async (name, workerURL, expected) => {
  const tab = await newTab();
  expect(await tab.evaluate((args) => failureOf(openStore(...args)), [name, { workerURL }])).toEqual(
    expected,
  );
});

test.each([
  ["openaiCompatible", "CORS"],
  ["ollama", "OLLAMA_ORIGINS"],
  ["lmstudio", "--cors"],
  ["llamacpp", "CORS"],
  ["vllm", "--allowed-origins"],
])("a server that does not allow the page: %s names %s", async (provider, fix) => {
  const server = await listen((_, response) => response.end("{}"));
  onTestFinished(server.stop);
  const error = await (await newTab()).evaluate(
    ([provider, baseURL]) =>
      failureOf(new Agent({ model: globalThis[provider]("m", { baseURL }), maxRetries: 0 }).run("Hi")),
    [provider, server.url],
  );
  expect(error).toEqual(failure("server_unreachable", fix));
});

test.each([
  ["/missing.gguf", "/wllama.wasm", failure("download_failed", "404")],
  ["/page.gguf", "/wllama.wasm", failure("engine_failed", "not a GGUF file")],
  ["/damaged.gguf", "/wllama.wasm", failure("engine_failed", "damaged")],
  ["/damaged.gguf", "/missing.wasm", failure("engine_failed", "wasmURL")],
])("embedded(%s) with the engine at %s names the cause", async (url, wasmURL, expected) => {
  const tab = await newTab();
  expect(await tab.evaluate((args) => failureOf(embedded(...args).load()), [url, { wasmURL }])).toEqual(
    expected,
  );
});
