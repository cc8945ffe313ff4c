import { expect, test } from "vitest";
import { memoryStore, storeFiles } from "../../../index.js";
import { dumpOf, newHub, say, sealed, threadsIn } from "../sync.fixture.js";

const total = (requests) => requests.reduce((sum, { sent, received }) => sum + sent + received, 0);

test.each([
  ["in the clear", memoryStore],
  ["encrypted", sealed],
])("one new turn of a long thread takes two requests and little more than its bytes, %s", async (_, open) => {
  const [a, b, hub] = [await open(), await open(), newHub()];
  for (let index = 0; index < 250; index++) await say(a, index < 220 ? `t${index}` : "long", "Hello");
  await hub.syncAll(a, b);
  const before = (await a.read("long")).length;
  await say(a, "long", "One more");
  const bytes = JSON.stringify(await a.read("long", { from: before })).length;
  for (const store of [a, b]) {
    const requests = await hub.during(() => hub.sync(store));
    expect([requests.length, total(requests) <= 2 * bytes + 2000]).toEqual([2, true]);
  }
  expect(await threadsIn(b)).toEqual(await threadsIn(a));
  expect(await hub.during(() => hub.sync(b))).toHaveLength(1);
});

test("a large thread and file travel in bounded requests, and go on where a broken connection left them", async () => {
  const [a, b, hub] = [await sealed(), await sealed(), newHub()];
  await say(a, "t", "語🦭".repeat(200_000));
  await storeFiles(a).write(
    "big.bin",
    Uint8Array.from({ length: 2e6 }, (_, index) => index % 251),
  );
  for (const store of [a, b]) {
    hub.requests = [];
    for (let [tries, isDone] = [0, false]; !isDone; tries++) {
      expect(tries).toBeLessThan(20);
      const [stopper, limit] = [new AbortController(), hub.requests.length + 4];
      const fetch = (...args) =>
        hub.requests.length < limit ? hub.fetch(...args) : Promise.reject(stopper.abort());
      isDone = await hub.sync(store, { fetch, signal: stopper.signal }).then(
        () => true,
        () => false,
      );
    }
    expect(Math.max(...hub.requests.flatMap(Object.values))).toBeLessThan(1e6);
    expect(total(hub.requests)).toBeLessThan(1.4 * (2.8e6 + 2.7e6));
  }
  expect(await dumpOf(b)).toContain(JSON.stringify(await a.read("t")));
  expect(await b.records.list("files:default")).toEqual(await a.records.list("files:default"));
  expect(await b.records.list("victor.sync.device", { prefix: "download:" })).toEqual([]);
});
