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
  state.fetch = mockFetch(({ pathname, searchParams }, body) => {
    if (pathname === "/props")
      return Response.json({ default_generation_settings: { n_ctx: 4096 }, total_slots: slotCount });
    if (pathname === "/slots") return Response.json(state.slots);
    if (pathname.startsWith("/slots/")) {
      const [slot, action] = [state.slots[pathname.at(-1)], searchParams.get("action")];
      if (!saves) return refuse(501, "This server does not support slots action.");
      if (action === "none") return refuse(400, "Invalid action");
      state.log.push(action);
      if (state.hangs) return new Promise(() => {});
      if (action === "save") state.files.set(body.filename, slot.holds);
      else slot.holds = state.files.get(body.filename);
      return slot.holds ? Response.json({}) : refuse(400, "Unable to restore slot");
    }
    const first = body.messages[0].content;
    const slot =
      state.slots[body.id_slot] ?? state.slots.find(({ holds }) => holds === first) ?? state.slots[0];
    state.log.push(`${first} ${slot.holds === first ? "warm" : "cold"} in ${slot.id}`);
    Object.assign(slot, { holds: first, id_task: tasks++, n_prompt_tokens: 1000 });
    return respond([event({ content: "Yes" }), `data: {"usage":{"prompt_tokens":1000}}\n\n`, DONE]);
  });
  const store = memoryStore();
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
