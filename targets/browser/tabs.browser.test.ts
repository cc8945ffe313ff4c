import { afterAll, describe, expect, test } from "vitest";
import { startWorker } from "../workers/workerd.fixture.js";
import { serveSite } from "./chromium.fixture.js";
import { openGlobalStore, useEngine } from "./engine-site.fixture.js";
import { ENGINES } from "./engines.fixture.js";

/** The real worker, which stops for good at some point of writing the record "count", and says so. */
const stallingWorker = (patch) => `
  import "/store-worker.js";
  let isDue = false;
  const { map } = Array.prototype;
  Array.prototype.map = function (...args) {
    isDue ||= this.some((item) => item?.sql?.startsWith("INSERT") && item.args.includes("count"));
    return map.apply(this, args);
  };
  function stallAt(prototype, method, calls) {
    const real = prototype[method];
    prototype[method] = function (...args) {
      if (!isDue || calls--) return real.apply(this, args);
      const request = new XMLHttpRequest();
      request.open("GET", "/stalled", false);
      request.send();
      for (;;);
    };
  }
  ${patch}`;

/** The real worker, to which the files are held, in Safari's words, for its first tries. */
const heldWorker = `
  import "/store-worker.js";
  const { createSyncAccessHandle } = FileSystemFileHandle.prototype;
  let refusals = 10;
  FileSystemFileHandle.prototype.createSyncAccessHandle = async function () {
    if (this.name.startsWith(".") || refusals-- <= 0) return createSyncAccessHandle.call(this);
    await fetch("/refused");
    throw new DOMException("The object is in an invalid state.", "InvalidStateError");
  };`;

const site = await serveSite("page.fixture.ts", {
  "/before-commit.js": stallingWorker(`
    stallAt(FileSystemSyncAccessHandle.prototype, "write", 3);
    stallAt(IDBObjectStore.prototype, "put", 1);`),
  "/before-answer.js": stallingWorker('stallAt(BroadcastChannel.prototype, "postMessage", 0)'),
  "/held.js": heldWorker,
});
afterAll(site.stop);

const countIn = (tab) => tab.evaluate(() => store.records.get("test", "count"));
const increment = (tab) =>
  tab.evaluate(() => store.records.update("test", "count", (count = 0) => count + 1));

describe.each(ENGINES)("%s", (engine) => {
  const { tabWithStore, restart } = useEngine(engine, site.url);

  test.each(["before-commit", "before-answer"])(
    "an update counts once if the owner closes %s",
    async (point) => {
      const owner = await tabWithStore(point, { workerURL: `/${point}.js` });
      const other = await tabWithStore(point);
      site.requests.length = 0;
      const updating = increment(other);
      await expect.poll(() => site.requests, { timeout: 30_000 }).toContain("GET /stalled");
      await owner.close();
      await updating;
      expect(await countIn(other)).toBe(1);
    },
  );

  test("runs and updates go on while owner after owner closes or reloads", async () => {
    const owners = [];
    for (let n = 0; n < 4; n++) owners.push(await tabWithStore("churn"));
    const tabs = [await tabWithStore("churn"), await tabWithStore("churn")];
    const working = tabs.map((tab, n) =>
      tab.evaluate(async (thread) => {
        const agent = new Agent({ model: scriptedModel(() => "Hello"), store });
        let turns = 0;
        for (; !globalThis.enough; turns++) {
          await agent.run("Hi", { thread });
          await store.records.update("test", "count", (count = 0) => count + 1);
        }
        return { turns, messages: (await agent.chat(thread).history()).length };
      }, `thread ${n}`),
    );
    for (const [n, owner] of owners.entries()) {
      const before = (await countIn(owner)) ?? 0;
      await expect.poll(() => countIn(owner), { timeout: 30_000 }).toBeGreaterThan(before + 3);
      await (n % 2 ? owner.reload() : owner.close());
    }
    for (const tab of tabs) await tab.evaluate(() => void Object.assign(globalThis, { enough: true }));

    const [first, second] = await Promise.all(working);
    expect([first.messages, second.messages]).toEqual([2 * first.turns, 2 * second.turns]);
    expect(await countIn(tabs[0])).toBe(first.turns + second.turns);
  });

  test("closing the owner's store hands the database on, and a closed store says so", async () => {
    const [owner, other] = [await tabWithStore("closing"), await tabWithStore("closing")];
    await increment(owner);
    await owner.evaluate(() => store.close().then(store.close));
    await increment(other);
    expect(await countIn(other)).toBe(2);
    await expect(countIn(owner)).rejects.toThrow("The store is closed");
  });

  // WebKitGTK opens no such files, so the error is acted out in the engines that do.
  if (engine !== "webkit") {
    test("the next owner waits for files that are still held", async () => {
      const [owner, other] = [
        await tabWithStore("held"),
        await tabWithStore("held", { workerURL: "/held.js" }),
      ];
      await increment(owner);
      site.requests.length = 0;
      await owner.close();
      await increment(other);
      expect(await countIn(other)).toBe(2);
      expect(site.requests).toContain("GET /refused");
    });
  }

  test("a turn survives a reload, and the next one follows it", async () => {
    const tab = await tabWithStore("reload");
    const say = (input) =>
      tab.evaluate(async (input) => {
        const model = scriptedModel(({ messages }) => messages.map(({ parts }) => parts[0].text).join("|"));
        return (await new Agent({ model, store }).run(input, { thread: "t" })).text;
      }, input);
    expect(await say("Où ? 😀")).toBe("Où ? 😀");
    await tab.reload();
    await tab.evaluate(openGlobalStore, ["reload"]);
    expect(await say("Again")).toBe("Où ? 😀|Où ? 😀|Again");
  });

  test("a paused run survives a restart of the browser, and finishes in a Worker", async () => {
    const before = await tabWithStore("refunds");
    await before.evaluate(() => refundAgent(store, "a page").run("Refund it", { thread: "order" }));
    await restart();

    const after = await tabWithStore("refunds");
    const { status, interrupts } = await after.evaluate(() => refundAgent(store, "a page").state("order"));
    expect(status).toBe("paused");
    const exported = await after.evaluate(() => exportThread(store, "order"));

    const worker = await startWorker(new URL("refund.fixture.ts", import.meta.url), { databases: ["DB"] });
    const answers = { [interrupts[0].id]: { approved: true } };
    const result = await worker.json("/", { exported, answers }).finally(worker.stop);
    expect(result).toMatchObject({ status: "done", text: "found in a page, paid in workerd" });
  });
});
