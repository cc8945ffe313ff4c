import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readdir, readFile, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fakeHub, listen, sha256 } from "./hub.fixture.js";
import { listEmbeddedModels, pullModel } from "./index.js";
import { locate } from "./names.js";
import { pull } from "./pull.js";

const NAME = "hf:acme/tiny/tiny.gguf";
const BYTES = randomBytes(6_000_000);
const FILES = { "tiny.gguf": BYTES };

const pullQuickly = (options = {}) => pull(locate(NAME), { firstRetryMs: 1, ...options });
const expectWhole = async ({ path }) => expect(sha256(await readFile(path))).toBe(sha256(BYTES));
const stallsAfter = (count) => (response) =>
  response.writeHead(200, { "content-length": BYTES.length }).write(BYTES.subarray(0, count));
const status = (code) => (response) => response.writeHead(code).end();

test("downloads once, reports progress, and leaves only the model", async () => {
  const { home, downloads } = await fakeHub(FILES);
  const [onProgress, onNotice] = [vi.fn(), vi.fn()];
  const model = await pullModel(NAME, { onProgress, onNotice });
  await pullModel(NAME, { onProgress, onNotice });

  expect(model).toEqual({ name: NAME, path: join(home, "models/hf/acme/tiny/tiny.gguf") });
  await expectWhole(model);
  expect(downloads.map(({ url }) => url)).toEqual(["/acme/tiny/resolve/main/tiny.gguf"]);
  expect(await readdir(dirname(model.path))).toEqual(["tiny.gguf"]);
  expect(onNotice.mock.calls).toEqual([[`Downloading ${NAME} (6 MB) to ${model.path}.`]]);
  for (const label of ["Downloading tiny.gguf", "Verifying tiny.gguf"]) {
    expect(onProgress).toHaveBeenCalledWith({ label, done: BYTES.length, total: BYTES.length });
  }
  expect((await listEmbeddedModels()).at(-1)).toEqual({ ...model, downloaded: true, size: BYTES.length });
});

test("continues after the connection ends early, and after a server error", async () => {
  const endsEarly = (response) => response.end(BYTES.subarray(0, 1000));
  const { downloads } = await fakeHub(FILES, [endsEarly, status(503)]);
  await expectWhole(await pullQuickly());
  expect(downloads.map(({ headers }) => headers.range)).toEqual([undefined, "bytes=1000-", "bytes=1000-"]);
});

test("gives up on a stalled connection, and continues on a new one", async () => {
  const { downloads } = await fakeHub(FILES, [() => {}, stallsAfter(2000)]);
  await expectWhole(await pullQuickly({ silenceMs: 1000 }));
  expect(downloads.at(-1)?.headers.range).toBe("bytes=2000-");
});

test("starts again if the server knows no ranges", async () => {
  await fakeHub(FILES, [
    (response) => response.end(BYTES.subarray(0, 1000)),
    (response) => response.end(BYTES),
  ]);
  await expectWhole(await pullQuickly());
});

test("an aborted download is no model, and the next pull continues it", async () => {
  const { downloads } = await fakeHub(FILES, [stallsAfter(3000)]);
  const stop = new AbortController();
  const pulling = pullQuickly({ signal: stop.signal, onProgress: () => stop.abort(new Error("enough")) });
  await expect(pulling).rejects.toThrow("enough");
  expect((await listEmbeddedModels()).filter((model) => model.downloaded)).toEqual([]);

  await expectWhole(await pullQuickly());
  expect(downloads.at(-1)?.headers.range).toBe("bytes=3000-");
});

test("fails after a few attempts that bring nothing", async () => {
  const { downloads } = await fakeHub(FILES, Array(9).fill(status(500)));
  await expect(pullQuickly()).rejects.toMatchObject({
    code: "download_failed",
    message: expect.stringContaining("HTTP 500"),
  });
  expect(downloads).toHaveLength(4);
});

test("deletes a file with the wrong checksum", async () => {
  await fakeHub(FILES, [(response) => response.end(Buffer.alloc(BYTES.length))]);
  await expect(pullQuickly()).rejects.toMatchObject({ code: "checksum_mismatch" });
  expect(existsSync(locate(NAME).path)).toBe(false);
  await expectWhole(await pullQuickly());
});

test("a refusal is not retried, and leaves nothing behind", async () => {
  const { home, downloads } = await fakeHub({});
  await expect(pullModel("qwen3-4b")).rejects.toMatchObject({ code: "download_refused" });
  expect(downloads).toHaveLength(1);
  expect(await readdir(join(home, "models"))).toEqual([]);
});

test("sends the token to the hub, and not to the host that the hub redirects to", async () => {
  const seen = [];
  const location = await listen((response, { headers }) => {
    seen.push(headers.authorization);
    response.end(BYTES);
  });
  const { downloads } = await fakeHub(FILES, [(response) => response.writeHead(302, { location }).end()]);
  vi.stubEnv("HF_TOKEN", "hf_example\n");
  await expectWhole(await pullQuickly());
  expect([downloads[0]?.headers.authorization, ...seen]).toEqual(["Bearer hf_example", undefined]);
});

test("of several pulls at once, one downloads and the others wait", async () => {
  const { downloads } = await fakeHub(FILES);
  for (const model of await Promise.all([pullQuickly(), pullQuickly(), pullQuickly()]))
    await expectWhole(model);
  expect(downloads).toHaveLength(1);
});

test("takes over the lock of a process that died", async () => {
  await fakeHub(FILES);
  const lock = `${locate(NAME).path}.lock`;
  await mkdir(lock, { recursive: true });
  await utimes(lock, 0, 0);
  await expectWhole(await pullQuickly());
});

test("refuses a model that the disk has no room for, before downloading it", async () => {
  const { downloads } = await fakeHub(FILES);
  const entry = locate("qwen3-4b").entry;
  const huge = { ...entry, files: [{ ...entry.files[0], size: 1e18 }] };
  await expect(pull({ ...locate("qwen3-4b"), entry: huge }, {})).rejects.toMatchObject({ code: "disk_full" });
  expect(downloads).toEqual([]);
});

test("says so when the disk fills up on the way", async () => {
  const { home } = await fakeHub(FILES);
  const handle = await open(join(home, "any"), "w");
  await handle.close();
  const full = Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  const spy = vi.spyOn(Object.getPrototypeOf(handle), "appendFile").mockRejectedValue(full);
  onTestFinished(() => spy.mockRestore());
  await expect(pullQuickly()).rejects.toMatchObject({ code: "disk_full" });
});

test("takes a file of the user's own as it is", async () => {
  const { home } = await fakeHub({});
  const path = join(home, "my model.GGUF");
  await expect(pullModel(path)).rejects.toMatchObject({ code: "model_not_found" });
  await writeFile(path, "GGUF");
  expect(await pullModel(path)).toEqual({ name: path, path });
});
