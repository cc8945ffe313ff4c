import { expect, test, vi } from "vitest";
import { renameThread } from "../../../core/agent/stored/details.js";
import { eraseOwner, memoryStore, storeFiles } from "../../../index.js";
import { createApp } from "../../http/index.js";
import { backup, changePassphrase, keepSynced, restore, sync } from "../index.js";
import { agentOn, dumpOf, HUB, inputsIn, KEY, newHub, say, sealed, threadsIn } from "../sync.fixture.js";

const OTHER_KEY = new Uint8Array(32).fill(8);

test("each owner has separate data, which the app does not serve, and which goes with the owner", async () => {
  const store = memoryStore();
  const [hub, ana, bo] = [newHub({ store, agent: agentOn(store) }), memoryStore(), memoryStore()];
  await say(ana, "t", "pay the secret");
  await hub.sync(ana);
  expect(await hub.sync(bo, { headers: () => ({ authorization: "bo" }) })).toMatchObject({ received: 0 });
  expect((await hub.app.request("/threads/t", { headers: { authorization: "ana" } })).status).toBe(404);
  expect(await dumpOf(store)).toContain("the secret");
  await eraseOwner(store, "ana");
  expect(await store.records.namespaces()).toEqual(["victor.hub:bo"]);
});

test.each([
  ["no token", { code: "unauthorized" }, () => newHub().sync(memoryStore(), { headers: {} })],
  [
    "authorize",
    { code: "forbidden" },
    () => newHub({ authorize: ({ action }) => action !== "sync" }).sync(memoryStore()),
  ],
  [
    "an app that is no hub",
    { code: "sync_failed", message: /sync: true/ },
    () => newHub({ sync: false }).sync(memoryStore()),
  ],
  [
    "a web page",
    { message: /is no hub/ },
    () => sync(memoryStore(), HUB, { fetch: async () => new Response("<html>") }),
  ],
  ["a path for an address", { code: "invalid_argument" }, () => sync(memoryStore(), "other.db")],
  [
    "an unset passphrase",
    { code: "invalid_argument" },
    () => newHub().sync(memoryStore(), { passphrase: undefined }),
  ],
  [
    "headers for a store",
    { message: /is for a hub/ },
    () => sync(memoryStore(), memoryStore(), { headers: {} }),
  ],
  ["one store twice", { message: /same store/ }, (store = memoryStore()) => sync(store, { ...store })],
  ["a promise of a store", { message: /await/ }, () => sync(sealed(), memoryStore())],
])("%s is refused", async (_, { code, message = /./ }, attempt) => {
  const error = await attempt().catch((thrown) => thrown);
  expect(error).toMatchObject({ code: code ?? expect.any(String), message: expect.stringMatching(message) });
});

test("`sync` must be true or false", () => {
  expect(() => createApp({ sync: "yes" })).toThrow("sync must be one of");
});

test("a hub that has gone back to a backup, or has lost everything, is filled again", async () => {
  const [a, b, c, first] = [memoryStore(), memoryStore(), memoryStore(), newHub()];
  await say(a, "t", "one");
  await first.sync(a);
  const older = newHub();
  await restore(older.store, await backup(first.store));
  await say(a, "t", "two");
  await first.sync(a);
  for (const thread of ["u", "v", "w"]) await say(b, thread, "other").then(() => older.sync(b));
  await older.syncAll(a, b);
  expect([(await inputsIn(b)).t, (await a.list()).length]).toEqual([["one", "two"], 4]);
  await newHub().syncAll(a, c);
  expect(await threadsIn(c)).toEqual(await threadsIn(a));
});

test("devices that sync at the same moment all get everything", async () => {
  const [stores, hub] = [await Promise.all([sealed(), sealed(), sealed()]), newHub()];
  await Promise.all(stores.map((store, index) => say(store, "t", `from ${index}`)));
  for (let round = 0; round < 2; round++)
    await Promise.all([...stores, stores[0]].map((store) => hub.sync(store)));
  for (const store of stores)
    expect(Object.values(await inputsIn(store)).sort()).toEqual([["from 0"], ["from 1"], ["from 2"]]);
});

test("a local-only thread reaches a hub only encrypted", async () => {
  const [a, b, open, closed] = [memoryStore(), memoryStore(), newHub(), newHub()];
  await say(a, "was public", "hello");
  await open.sync(a);
  for (const thread of ["was public", "secret id"]) {
    await say(a, thread, "secret text", { localOnly: true });
    await renameThread(a, thread, "secret title");
  }
  expect((await open.sync(a)).withheld.sort()).toEqual(["secret id", "was public"]);
  await open.sync(b);
  expect(await inputsIn(b)).toEqual({ "was public": ["hello"] });

  for (const store of [a, b])
    await sync(store, `${HUB}?closed`, { fetch: closed.fetch, headers: { authorization: "ana" }, key: KEY });
  expect(await threadsIn(b)).toEqual(await threadsIn(a));
  await open.sync(b);
  for (const thread of ["was public", "secret id"]) await b.delete(thread);
  await open.sync(b);
  expect(await dumpOf(open.store)).not.toMatch(/secret|hello/);
});

test("an encrypted hub holds no text, id or name, and takes only those who have the secret", async () => {
  const [a, hub] = [await sealed(), newHub()];
  await say(a, "secret-id", "secret text");
  await storeFiles(a).write("secret.md", "secret text");
  await hub.sync(a, { device: "secret phone" });
  const before = await dumpOf(hub.store);
  expect(before).not.toMatch(new RegExp(`secret|${btoa("secret")}|agent\\.input`));

  const [wrong, clear] = [await sealed(memoryStore(), OTHER_KEY), memoryStore()];
  for (const store of [wrong, clear]) {
    await say(store, "t", "mine");
    await expect(hub.sync(store)).rejects.toMatchObject({ code: "wrong_key" });
  }
  expect(await dumpOf(hub.store)).toBe(before);
  await hub.sync(clear, { key: KEY });
  expect((await inputsIn(clear))["secret-id"]).toEqual(["secret text"]);
});

test("an encrypted store sends nothing to a hub in the clear, nor through a wrapper that hides its key", async () => {
  const [a, hub, fresh] = [await sealed(), newHub(), newHub()];
  await say(a, "t", "secret");
  await hub.sync(memoryStore());
  await expect(hub.sync(a)).rejects.toMatchObject({ code: "wrong_key" });
  await expect(fresh.sync(Object.fromEntries(Object.entries(a)))).rejects.toThrow("hides the key");
  expect((await dumpOf(hub.store)) + (await dumpOf(fresh.store))).not.toContain("secret");
});

test("a store that has synced encrypted sends nothing in the clear, even to a hub that has been emptied", async () => {
  const [a, emptied] = [memoryStore(), newHub()];
  await newHub().sync(a, { key: KEY });
  await expect(emptied.sync(a)).rejects.toMatchObject({ code: "wrong_key" });
  expect(emptied.requests).toEqual([]);
});

test("a new secret reaches the hub, and devices that have joined go on", async () => {
  const inner = memoryStore();
  const [a, otherTab, b, hub] = [await sealed(inner), await sealed(inner), await sealed(), newHub()];
  await hub.syncAll(a, b);
  await changePassphrase(a, { key: OTHER_KEY });
  for (const store of [a, otherTab]) await hub.sync(store);
  await say(b, "t", "still here");
  await hub.sync(b);
  await expect(hub.sync(await sealed())).rejects.toMatchObject({ code: "wrong_key" });
  expect(await hub.sync(await sealed(memoryStore(), OTHER_KEY))).toMatchObject({ received: 1 });
});

test("what a hub has changed or swapped is refused", async () => {
  const [a, hub] = [await sealed(), newHub()];
  for (const thread of ["t", "u"]) await say(a, thread, "Hello");
  await hub.sync(a);
  const namespace = "victor.hub:ana";
  for (const [prefix, field] of [
    ["item:", "head"],
    ["part:", "text"],
  ]) {
    const records = await hub.store.records.list(namespace, { prefix });
    await hub.store.records.write(
      namespace,
      records.map(([key, value], index) => [key, { ...value, [field]: records.at(index - 1)[1][field] }]),
    );
    const b = await sealed();
    await expect(hub.sync(b)).rejects.toMatchObject({ code: "tampered" });
    expect(await b.list()).toEqual([]);
    await hub.store.records.write(namespace, records);
  }
});

test("keepSynced outlasts a lost connection, and syncs at once when asked", async () => {
  const [a, b, hub, errors] = [memoryStore(), memoryStore(), newHub(), []];
  let isOffline = true;
  const fetch = (...args) => (isOffline ? Promise.reject(new TypeError("fetch failed")) : hub.fetch(...args));
  const options = { fetch, headers: { authorization: "ana" }, onError: ({ code }) => errors.push(code) };
  const lives = [
    keepSynced(a, HUB, { ...options, intervalMs: 600_000 }),
    keepSynced(b, HUB, { ...options, intervalMs: 5 }),
  ];
  await vi.waitUntil(() => errors.length >= 2, 20_000);
  isOffline = false;
  await say(a, "t", "Hello");
  lives[0].now();
  await vi.waitUntil(async () => (await b.list()).length, 20_000);
  await Promise.all(lives.map((live) => live.stop()));
  expect(new Set(errors)).toEqual(new Set(["sync_failed"]));
});
