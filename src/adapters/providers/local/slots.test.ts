import { afterEach, expect, test, vi } from "vitest";
import { Agent, memoryStore } from "../../../index.js";
import { llamacpp } from "../index.js";
import { DONE, event, mockFetch, respond } from "../wire.fixture.js";

afterEach(() => vi.useRealTimers());

/** Slots and files as llama.cpp has them. Each holds the first message of the prompt that it caches. */
function server(slotCount, { saves = true } = {}) {
  const state = { slots: [], files: new Map(), log: [], hangs: false };
  let tasks = 0;
  state.restart = () => {
    tasks = 0;
    state.slots = Array.from({ length: slotCount }, (_, id) => ({ id, is_processing: false }));
  };
  state.restart();
  const refuse = (status, message) => Response.json({ error: { message } }, { status });
  state.fetch = mockFetch(async ({ pathname, searchParams }, body) => {
    if (pathname === "/props")
      return Response.json({ default_generation_settings: { n_ctx: 4096 }, total_slots: slotCount });
    if (pathname === "/slots") return Response.json(state.slots);
    if (pathname.startsWith("/slots/")) {
      const [slot, action] = [state.slots[pathname.at(-1)], searchParams.get("action")];
      if (!saves) return refuse(501, "This server does not support slots action.");
      if (action === "none") return refuse(400, "Invalid action");
      state.log.push(action);
      if (state.hangs) return new Promise(() => {});
      if (state.isDown) return refuse(503, "Down");
      if (action === "erase")
        return Response.json(Object.assign(slot, { holds: undefined, n_prompt_tokens: 0 }));
      if (action === "save") {
        state.files.set(body.filename, slot.holds);
        return Response.json({ n_saved: slot.holds ? 1000 : 0 });
      }
      slot.holds = state.files.get(body.filename);
      return slot.holds ? Response.json({}) : refuse(400, "Unable to restore slot");
    }
    await state.onRequest?.();
    const first = body.messages[0].content;
    const slot =
      state.slots[body.id_slot] ?? state.slots.find(({ holds }) => holds === first) ?? state.slots[0];
    state.log.push(`${first} ${slot.holds === first ? "warm" : "cold"} in ${slot.id}`);
    Object.assign(slot, { holds: first, id_task: tasks++, n_prompt_tokens: 1000 });
    return respond([event({ content: "Yes" }), `data: {"usage":{"prompt_tokens":1000}}\n\n`, DONE]);
  });
  const store = memoryStore();
  state.store = store;
  state.saved = () => [...state.files.values()].filter(Boolean).sort();
  state.client = (options) => {
    const model = llamacpp("m", { fetch: state.fetch, ...options });
    const agent = new Agent({ model, store });
    const send = (thread) => agent.run(thread, { thread });
    return { model, agent, send, settled: (thread) => send(thread).then(() => model.close()) };
  };
  return state;
}

test.each([true, false])("each thread keeps a slot of its own (checkpoints: %s)", async (saves) => {
  const { client, log } = server(2, { saves });
  const { settled, model } = client();
  for (const thread of "abab") await settled(thread);
  expect(log.filter((line) => line !== "save")).toEqual([
    "a cold in 0",
    "b cold in 1",
    "a warm in 0",
    "b warm in 1",
  ]);
  expect(model.slots).toBe(2);
});

test("a displaced thread is restored, and one in its slot is not", async () => {
  const { client, log } = server(1);
  const { settled } = client();
  for (const thread of "aaba") await settled(thread);
  expect(log.join()).toBe("a cold in 0,save,a warm in 0,save,b cold in 0,save,restore,a warm in 0,save");
});

test("a thread is restored after a restart of the server, and of the application too", async () => {
  const { client, log, restart } = server(1);
  const first = client();
  await first.settled("a");
  for (const { settled } of [first, client()]) {
    restart();
    await settled("a");
    expect(log.slice(-3)).toEqual(["restore", "a warm in 0", "save"]);
  }
});

test("a missing file costs a prefill", async () => {
  const { client, log, restart, files } = server(1);
  await client().settled("a");
  restart();
  files.clear();
  await client().settled("a");
  expect(log.slice(-3)).toEqual(["restore", "a cold in 0", "save"]);
});

test("the files are bounded, and the latest threads keep theirs", async () => {
  const { client, files } = server(1);
  for (const thread of "abacd") await client({ checkpoints: 3 }).settled(thread);
  expect([...files.values()].sort()).toEqual(["a", "c", "d"]);
});

test("with no checkpoints, nothing is saved", async () => {
  const { client, log } = server(1);
  await client({ checkpoints: 0 }).settled("a");
  expect(log).toEqual(["a cold in 0"]);
});

test("saving waits for a pause, and no answer waits for it", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const state = server(1);
  const { send } = state.client({ idleTimeoutMs: 1000 });
  state.hangs = true;
  for (let turn = 0; turn < 3; turn++) await send("a");
  expect(state.log).not.toContain("save");
  await vi.advanceTimersByTimeAsync(600);
  expect(await send("a")).toMatchObject({ status: "done" });
  expect(state.log.slice(-2)).toEqual(["save", "a warm in 0"]);
});

test("a slot that another client took is not saved over the thread's file", async () => {
  const { client, files } = server(1);
  const ours = client();
  await ours.send("a");
  await new Promise((resolve) => setTimeout(resolve, 20));
  await client({ checkpoints: 0 }).send("b");
  await ours.model.close();
  expect(files.size).toBe(0);
});

test("a new thread takes the slot that warm() filled", async () => {
  const { client, log } = server(3, { saves: false });
  const { agent, settled, model } = client();
  await settled("a");
  await agent.warm().then(() => model.close());
  await settled("b");
  expect(log).toEqual(["a cold in 0", "Hi cold in 1", "b cold in 1"]);
});

test("deleting a thread empties its slot and its file, and leaves those of others", async () => {
  const { client, store, saved, slots } = server(2);
  const { settled, send, model } = client();
  for (const thread of "ab") await settled(thread);
  await send("a");
  await store.delete("a");
  await model.close();
  expect([saved(), slots.map(({ holds }) => holds)]).toEqual([["b"], [undefined, "b"]]);
});

test("a thread that is deleted while the model answers is not saved", async () => {
  const state = server(1);
  const { settled, model } = state.client();
  await settled("a");
  state.onRequest = () => state.store.delete("a");
  await settled("a").catch(() => model.close());
  expect([state.saved(), state.slots[0].holds]).toEqual([[], undefined]);
});

test.each([
  ["has been saved over stays", true, ["b"]],
  ["has only been given away is emptied", false, []],
])("a deleted thread's file that %s", async (_, isSaved, left) => {
  const { client, store, saved } = server(2);
  const { settled, send } = client({ checkpoints: 1 });
  await settled("a");
  await (isSaved ? settled : send)("b");
  await store.delete("a");
  expect(saved()).toEqual(left);
});

test("what a server could not erase is erased at the next use, even with no checkpoints", async () => {
  const state = server(1);
  await state.client().settled("a");
  state.isDown = true;
  await state.store.delete("a");
  expect(state.saved()).toEqual(["a"]);
  state.isDown = false;
  await state.client({ checkpoints: 0 }).settled("b");
  expect(state.saved()).toEqual([]);
});

test("the files of version 0.1 are restored, and erased with their threads", async () => {
  const { client, store, saved, files, log, restart } = server(1);
  await client({ checkpoints: 0 }).settled("a/b");
  restart();
  const table = ["a/b", "a/b/help:1.0", "gone"].map((conversation, n) => ({
    conversation,
    file: `victor-${n}.bin`,
  }));
  for (const { conversation, file } of table) files.set(file, conversation);
  await store.records.write("victor.checkpoints", [["llamacpp", table]]);

  await client().settled("a/b");
  expect([saved(), log.at(-2)]).toEqual([["a/b", "a/b/help:1.0"], "a/b warm in 0"]);
  await store.delete("a/b");
  expect([saved(), await store.records.get("victor.checkpoints", "llamacpp")]).toEqual([[], []]);
});
