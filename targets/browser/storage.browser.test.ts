// What each engine's storage gives, denies and lacks.
import { afterAll, describe, expect, test } from "vitest";
import { serveSite } from "./chromium.fixture.js";
import { useEngine } from "./engine-site.fixture.js";
import { ENGINES } from "./engines.fixture.js";

const site = await serveSite("page.fixture.ts", {
  "/no-handles.js":
    'import "/store-worker.js"; delete FileSystemFileHandle.prototype.createSyncAccessHandle;',
});
afterAll(site.stop);

const failure = (code, words) => ({ code, message: expect.stringContaining(words) });
const keep = (tab, note) => tab.evaluate((note) => store.records.update("test", "note", () => note), note);
const kept = (tab) => tab.evaluate(() => store.records.get("test", "note"));

/** In the page: uses up all of the quota but a megabyte or two. */
async function fillQuota() {
  const write = (name) => failureOf(opfsFiles("filler").write(`all/${name}`, new Uint8Array(1e6)));
  for (let name = 0; name < 100 && (await write(name)) === "no error"; name++);
  await opfsFiles("filler").remove("all/0");
}

const removeFiller = () => opfsFiles("filler").remove("all");

describe.each(ENGINES)("%s", (engine) => {
  const { newTab, tabWithStore, restart } = useEngine(engine, site.url, { hasSmallQuota: true });

  test("openStore asks to be kept unless it is told not to, and waits for no answer", async () => {
    const outcomes = await (await newTab()).evaluate(async () => {
      const { persist } = StorageManager.prototype;
      let asked = 0;
      StorageManager.prototype.persist = function () {
        asked++;
        return persist.call(this).then(() => new Promise(() => {}));
      };
      await openStore("unasked", { persist: false });
      const before = asked;
      await openStore("asked");
      return [before, asked, await failureOf(openStore("asked", { persist: "no" }))];
    });
    expect(outcomes).toEqual([0, 1, failure("invalid_argument", "persist must be")]);
  });

  test("storageStatus counts what is stored", async () => {
    const tab = await tabWithStore("status", { persist: false });
    const status = () => tab.evaluate(() => storageStatus());
    const before = await status();
    expect(before.isPersistent).toBe(false);
    expect(before.quota).toBeGreaterThan(before.usage);
    await tab.evaluate(() => opfsFiles("status").write("large", new Uint8Array(1e6)));
    expect((await status()).usage).toBeGreaterThan(before.usage + 9e5);
  });

  test("without createWritable, opfsFiles reads, refuses to write and names what works", async () => {
    const outcomes = await (await newTab()).evaluate(async () => {
      const [files, other] = [opfsFiles("old Safari"), storeFiles(await openStore("old Safari"))];
      await files.write("old", "kept");
      delete FileSystemFileHandle.prototype.createWritable;
      const errors = await Promise.all(["old", "a/new"].map((path) => failureOf(files.write(path, "lost"))));
      await other.write("old", "stored");
      const texts = [await files.read("old"), await other.read("old")].map((bytes) =>
        new TextDecoder().decode(bytes),
      );
      return { errors, texts, listed: await files.list(".") };
    });
    expect(outcomes).toEqual({
      errors: Array(2).fill(failure("storage_unavailable", "version 26. Use storeFiles(store)")),
      texts: ["kept", "stored"],
      listed: [{ name: "old", kind: "file" }],
    });
  });

  test("a store that was made in IndexedDB stays there when the browser can do better", async () => {
    const old = await tabWithStore("upgraded", { workerURL: "/no-handles.js" });
    await keep(old, "from before");
    await old.close();
    const tab = await tabWithStore("upgraded");
    expect(await kept(tab)).toBe("from before");
    expect(await tab.evaluate(() => indexedDB.databases())).toContainEqual({
      name: "victor-edge/stores/upgraded",
      version: 1,
    });
  });

  // Chromium's quota is tested in faults.browser.test.ts, and its private windows have storage.
  if (engine === "chromium") return;

  test("a used-up quota says so and loses nothing, and the run goes on once there is room", async () => {
    const tab = await tabWithStore("small");
    await keep(tab, "before");
    await tab.evaluate(() => opfsFiles().write("old", "kept"));
    await tab.evaluate(fillQuota);
    const errors = await tab.evaluate(async () => {
      globalThis.agent = new Agent({ model: scriptedModel(() => "x".repeat(5e6)), store });
      const write = (path) => failureOf(opfsFiles().write(path, new Uint8Array(5e6)));
      return [await write("old"), await write("new"), await failureOf(agent.run("Hi", { thread: "t" }))];
    });
    const note = await kept(tab);
    await tab.evaluate(removeFiller);
    expect(errors).toEqual([
      failure("file_failed", "quota is used up"),
      failure("file_failed", "quota is used up"),
      failure("store_full", "quota is used up. Free some space"),
    ]);
    expect(note).toBe("before");
    expect(await tab.evaluate(() => opfsFiles().list("."))).toEqual([{ name: "old", kind: "file" }]);
    expect(await tab.evaluate(() => opfsFiles().stat("old"))).toMatchObject({ size: 4 });
    // In IndexedDB even giving up the lease needs room, so the run may still hold it.
    const resume = async (takeover) => (await agent.resume("t", undefined, { takeover })).text.length;
    expect(await tab.evaluate(resume, engine === "webkit")).toBe(5e6);
    await tab.close();
    const next = await tabWithStore("small");
    expect(await next.evaluate(async () => (await store.list())[0].status)).toBe("done");
    expect(await kept(next)).toBe("before");
  });

  if (engine === "webkit") {
    test("with no OPFS at all the store works, and opfsFiles names what does", async () => {
      await restart({ isStock: true });
      const tab = await tabWithStore("stock");
      await keep(tab, "with no OPFS");
      expect(await tab.evaluate(() => failureOf(opfsFiles().list(".")))).toEqual(
        failure("storage_unavailable", "Use storeFiles(store)"),
      );
      expect(await tab.evaluate(() => storageStatus())).toEqual({ isPersistent: false });
      await restart({ isStock: false });
      expect(await kept(await tabWithStore("stock"))).toBe("with no OPFS");
    });
  }

  test("a private window is told what to do", async () => {
    await restart({ isPrivate: true, isStock: false });
    const tab = await newTab();
    expect(
      await tab.evaluate(() => Promise.all([openStore("a"), opfsFiles().list(".")].map(failureOf))),
    ).toEqual([
      failure("storage_unavailable", "normal window and allow site data, or use memoryStore()"),
      failure("storage_unavailable", "normal window and allow site data, or use storeFiles(memoryStore())"),
    ]);
  });
});
