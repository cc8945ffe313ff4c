import { afterEach, expect, test, vi } from "vitest";
import { backup, encrypted, restore, sync } from "../../../adapters/sync/index.js";
import { Agent, eraseOwner, memoryStore } from "../../../index.js";
import { scriptedModel } from "../../../testing/index.js";
import { seeded } from "../../random.fixture.js";
import { INSPECTED } from "../../records/inspected.js";
import { readFigures } from "../figures.js";
import { findThreads } from "../find.js";
import { Indexer } from "./catch-up.js";

afterEach(() => vi.useRealTimers());

const HOUR = 3_600_000;
const usage = { inputTokens: 10, outputTokens: 1 };
const agentOn = (store) => new Agent({ model: scriptedModel(() => ({ text: "Yes", usage })), store });
const later = (ms) => vi.setSystemTime(Date.now() + ms);
const listed = async (store) => (await findThreads(store, { limit: 1000 }, async () => true)).threads;
const callsIn = async (store, span = "all") => (await readFigures(store.records, { span })).total.modelCalls;

async function caughtUp(store) {
  while ((await new Indexer(store).catchUp(0)).isBehind);
  return store;
}

test.each([1, 2, 3])(
  "each reply counts once, through forks, deletions, short looks and failed writes (seed %i)",
  async (seed) => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { next } = seeded(seed);
    const below = (count) => Math.floor(next() * count);
    const store = memoryStore();
    const write = (...args) =>
      next() < 0.1 ? Promise.reject(new Error("Disk full")) : store.records.write(...args);
    const [agent, failing] = [
      agentOn(store),
      new Indexer({ ...store, records: { ...store.records, write } }),
    ];
    let replies = 0;
    for (let step = 0; step < 250; step++) {
      later(1 + below(20_000));
      const [choice, all] = [next(), await store.list()];
      const thread = all[below(all.length)]?.thread;
      if (choice < 0.7 || !thread) await agent.run("Hi", { thread: `t${below(90)}` }).then(() => replies++);
      else if (choice < 0.8)
        await agent.fork(thread, { turn: 1 + below((await agent.state(thread)).turns), thread: `f${step}` });
      else if (choice < 0.98) await failing.catchUp(0).catch(() => {});
      else await (await caughtUp(store)).delete(thread);
    }
    expect(await callsIn(await caughtUp(store))).toBe(replies);
    const turnsOf = async ({ thread }) => [thread, (await agent.state(thread)).turns];
    expect((await listed(store)).map(({ thread, figures }) => [thread, figures.turns])).toEqual(
      await Promise.all((await store.list()).map(turnsOf)),
    );
  },
);

test("a look reads only what is new, and a page and a plot read no journal", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const store = memoryStore();
  for (let turn = 0; turn < 20; turn++) await agentOn(store).run("Hi", { thread: "long" });
  await caughtUp(store);
  later(HOUR);
  await agentOn(store).run("Hi", { thread: "long" });
  const { read } = store;
  const sizes = [];
  store.read = (...args) => read(...args).then((entries) => sizes.push(entries.length) && entries);
  await caughtUp(store);
  expect([await callsIn(store), await callsIn(store, "hour"), (await listed(store))[0].title]).toEqual([
    21,
    1,
    "Hi",
  ]);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(8);
});

test("deletions during the first look make it miss no thread", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const store = memoryStore();
  for (let count = 0; count < 120; count++)
    await agentOn(store)
      .run("Hi", { thread: `t${count}` })
      .then(() => later(1000));
  for (let look = 0; look < 70; look++) await new Indexer(store).catchUp(0);
  for (const { thread } of await store.list({ limit: 30 })) await store.delete(thread);
  expect(await listed(await caughtUp(store))).toHaveLength(90);
});

test("an old thread that a sync brings is found, and a restored store is read anew", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const [here, there] = [memoryStore(), memoryStore()];
  await agentOn(there).run("Old", { thread: "old" });
  later(48 * HOUR);
  await agentOn(here).run("New", { thread: "new" });
  await sync(await caughtUp(here), there);
  await caughtUp(here);
  expect([await callsIn(here, "day"), await callsIn(here, "week")]).toEqual([1, 2]);
  const restored = memoryStore();
  await restore(restored, await backup(here));
  expect((await listed(await caughtUp(restored))).map(({ title }) => title)).toEqual(["New", "Old"]);
});

test("the index names no deleted thread or erased owner, and an encrypted one no model", async () => {
  const inner = memoryStore();
  const store = await encrypted(inner, { key: new Uint8Array(32) });
  const contents = async (own) => JSON.stringify(await own.records.list(INSPECTED));
  for (const input of ["One", "Two"]) {
    await agentOn(store).run(input, { thread: "secret-plan", owner: "annabel" });
    await caughtUp(store);
  }
  expect([await contents(store), await contents(inner)]).toEqual([
    expect.stringContaining("scripted"),
    expect.not.stringContaining("scripted"),
  ]);
  await eraseOwner(store, "annabel");
  expect(await contents(store)).not.toMatch(/annabel|secret-plan/);
  expect((await readFigures(store.records, { span: "all", by: "owner" })).series).toMatchObject([
    { name: undefined, total: { modelCalls: 2 } },
  ]);
});

test("a thread that cannot be read is listed with its error, and the others as usual", async () => {
  const store = memoryStore();
  await agentOn(store).run("Hi", { thread: "good" });
  await store.lease("odd", { epoch: "e", ttlMs: 1000 });
  await store.append("odd", {
    epoch: "e",
    position: 0,
    entries: [{ v: 9, type: "run.start", scope: "", at: 1, data: {} }],
    status: "done",
    release: true,
  });
  const errors = Object.fromEntries(
    (await listed(await caughtUp(store))).map((own) => [own.thread, own.errors]),
  );
  expect(errors).toEqual({ good: [], odd: ["unsupported_format"] });
});
