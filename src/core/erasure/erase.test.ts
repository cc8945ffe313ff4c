import { describe, expect, test } from "vitest";
import { memory, openIndex } from "../../embeddings.js";
import {
  Agent,
  cached,
  deleteThread,
  eraseOwner,
  exportThread,
  importThread,
  memoryStore,
  purgeThreads,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { gate } from "../agent/agent.fixture.js";
import { sleep } from "../async.js";
import { plainMemoryStore } from "../journal/memory-store.js";

const embedder = { id: "flat", local: true, embed: async (texts) => texts.map(() => Float32Array.of(1, 0)) };
const threadsIn = async (store) => (await store.list()).map(({ thread }) => thread).sort();

/** An agent that repeats its whole prompt, so that its answer shows what was recalled. */
async function desk(store, { indexStore = store, ...options } = {}) {
  const remembered = memory({
    index: await openIndex({ embedder, store: indexStore ?? undefined }),
    ...options,
  });
  const model = scriptedModel(({ messages }) => JSON.stringify(messages));
  const agent = new Agent({ model, store, use: [remembered] });
  const say = async (text, thread, owner = "ana") => (await agent.run(text, { thread, owner })).text;
  return { agent, remembered, say };
}

describe("owners", () => {
  test.each([{}, { scope: "notes" }])(
    "do not recall each other's words, with the options %j",
    async (options) => {
      const { say } = await desk(memoryStore(), options);
      await say("My code is 4417", "a");
      expect(await say("Which code?", "b", "bo")).not.toContain("4417");
      expect(await say("Which code?", "c")).toContain("4417");
    },
  );

  test("share what a scope function says that they share, and what the program remembers", async () => {
    const shared = await desk(memoryStore(), { scope: () => "family" });
    await shared.say("The key is under 4417", "a");
    expect(await shared.say("Where?", "b", "bo")).toContain("4417");
    const fixed = await desk(memoryStore(), { scope: "notes" });
    await fixed.remembered.remember("notes", "We close at 17");
    expect(await fixed.say("When?", "b", "bo")).toContain("close at 17");
  });

  test("do not get each other's cached replies", async () => {
    const agent = new Agent({ model: cached(scriptedModel(["First", "Second"])) });
    const ask = async (owner) => (await agent.run("Hi", { owner })).text;
    expect([await ask("ana"), await ask("bo"), await ask("ana")]).toEqual(["First", "Second", "First"]);
  });

  test("cannot run or steer each other's threads", async () => {
    const [entered, finish] = [gate(), gate()];
    const agent = new Agent({ model: scriptedModel([() => entered.open() ?? finish]) });
    const first = agent.run("Mine", { thread: "t", owner: "ana" });
    await entered;
    const steering = agent.run("Intruding", { thread: "t", owner: "bo", ifBusy: "steer" });
    finish.open("Done.");
    await first;
    await expect(steering).rejects.toMatchObject({ code: "forbidden" });
    await expect(agent.resume("t", undefined, { owner: "bo" })).rejects.toMatchObject({ code: "forbidden" });
    expect(await exportThread(agent.store, "t")).not.toContain("Intruding");
  });
});

describe("deleting a thread", () => {
  test.each([
    ["the same store", (store) => store],
    ["another store", memoryStore],
    ["no store", () => null],
  ])("erases its memories from an index in %s", async (_, indexStoreOf) => {
    const store = memoryStore();
    const { say, remembered } = await desk(store, { indexStore: indexStoreOf(store) });
    await say("My code is 4417", "gone");
    await remembered.remember("ana", "Likes tea");
    await store.delete("gone");
    expect(await remembered.list("ana")).toMatchObject([{ text: "Likes tea" }]);
  });

  test("from a process that cannot reach the index erases them before the next recall", async () => {
    const store = plainMemoryStore();
    const { say } = await desk(store, { indexStore: memoryStore() });
    await say("My code is 4417", "gone");
    await deleteThread({ ...store, records: { ...store.records } }, "gone");
    expect(await say("Which code?", "new")).not.toContain("4417");
  });

  test("erases its cached reply and question", async () => {
    const [store, index] = [memoryStore(), await openIndex({ embedder })];
    const agent = new Agent({ store, model: cached(scriptedModel(["First", "Second"]), { index }) });
    await agent.run("Hi", { thread: "gone" });
    await store.delete("gone");
    expect([await store.records.list("victor.replies"), await index.list()]).toEqual([[], []]);
    expect((await agent.run("Hi")).text).toBe("Second");
  });

  test("in mid-run leaves nothing that the run copied afterwards", async () => {
    const store = memoryStore();
    const model = cached(scriptedModel([() => store.delete("t").then(() => "Secret")]));
    await expect(new Agent({ store, model }).run("Hi", { thread: "t" })).rejects.toMatchObject({
      code: "lease_lost",
    });
    expect(await store.records.list("victor.replies")).toEqual([]);
  });
});

test("erasing an owner takes all of their threads and memories, and nobody else's", async () => {
  const store = memoryStore();
  const { agent, say, remembered } = await desk(store);
  await say("One", "plain");
  await say("Two", "ana/served");
  await agent.fork("plain", { thread: "forked" });
  await importThread(store, await exportThread(store, "plain"), { thread: "imported" });
  await new Agent({ store, model: scriptedModel(["Hi"]) }).run("From before owners were stored", {
    thread: "ana/old",
  });
  await say("Three", "ana/lookalike", "bo");
  await say("Four", "anabel/t", "anabel");
  await remembered.remember("ana", "Likes tea");

  const { threads } = await eraseOwner(store, "ana");
  expect(threads.sort()).toEqual(["ana/old", "ana/served", "forked", "imported", "plain"]);
  expect(await threadsIn(store)).toEqual(["ana/lookalike", "anabel/t"]);
  expect([await remembered.list("ana"), await remembered.list("bo")]).toMatchObject([
    [],
    [{ text: "Three" }],
  ]);
});

test("purging takes old threads, but none that is running or newer", async () => {
  const [store, finish] = [memoryStore(), gate()];
  const agent = new Agent({
    store,
    model: scriptedModel(({ messages }) => (messages[0].parts[0].text === "Wait" ? finish : "Hi")),
  });
  const running = agent.run("Wait", { thread: "running" });
  for (let n = 0; n < 150; n++) await agent.run("Hi", { thread: `old ${n}`, owner: n ? "ana" : "bo" });
  await sleep(5);
  const cutoff = Date.now();
  await sleep(300);
  await agent.run("Hi", { thread: "new" });

  const age = () => Date.now() - cutoff;
  await expect(purgeThreads(store, { olderThanMs: 0, owner: undefined })).rejects.toThrow("must be text");
  expect(await purgeThreads(store, { olderThanMs: age(), owner: "bo" })).toEqual({ threads: ["old 0"] });
  const progress = [];
  await purgeThreads(store, { olderThanMs: age(), onProgress: ({ done }) => progress.push(done) });
  expect([await threadsIn(store), progress]).toEqual([
    ["new", "running"],
    [100, 150],
  ]);
  finish.open("Done.");
  expect((await running).status).toBe("done");
});
