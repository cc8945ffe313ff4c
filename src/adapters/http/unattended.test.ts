import { expect, test, vi } from "vitest";
import { call, resultsIn } from "../../core/agent/agent.fixture.js";
import { SOON } from "../../core/client/client.fixture.js";
import { later } from "../../core/journal/clock.fixture.js";
import { Agent, memoryStore, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { byHeader, cashier, clientOf } from "./app.fixture.js";

/** A store that holds what `store` has now, as after a crash once the leases have ended. */
async function afterCrash(store) {
  const copy = memoryStore();
  for (const { thread, status } of await store.list()) {
    await copy.lease(thread, { epoch: "old", ttlMs: 1000 });
    await copy.append(thread, {
      epoch: "old",
      position: 0,
      entries: await store.read(thread),
      status,
      release: true,
    });
  }
  return copy;
}

const answering = (store, text) => new Agent({ model: scriptedModel(() => text), store });
const statusOf = async (store, thread) => (await store.list({ prefix: thread }))[0].status;

test("a restarted server finishes its own runs with their settings, and leaves those of other programs", async () => {
  const stopping = new AbortController();
  const { agent, model } = cashier();
  const choices = () => ({ mode: ["loose", "strict"] });
  const { send } = clientOf({ agent, settings: { choices, agentFor: () => agent }, signal: stopping.signal });
  void send("/threads/served/runs", { input: "Wait", settings: { mode: "strict" } });
  void agent.run("Wait", { thread: "script", signal: stopping.signal });
  await vi.waitFor(() => expect(model.requests).toHaveLength(2), SOON);
  const busy = await (await send("/threads/served/runs", { input: "Hi" })).json();
  expect(busy.error).toMatchObject({ code: "busy", message: expect.not.stringContaining("takeover") });
  await agent.fork("served", { thread: "copy" });
  const store = await afterCrash(agent.store);
  stopping.abort();

  const settings = { choices, agentFor: ({ mode }) => answering(store, mode) };
  const { json } = clientOf({ agent: answering(store, "loose"), settings });
  await vi.waitFor(
    async () => expect(await json("/threads/served")).toMatchObject({ status: "done", text: "strict" }),
    SOON,
  );
  expect(await statusOf(store, "script")).toBe("running");
  expect(await statusOf(store, "copy")).not.toBe("done");
});

const collect = tool({
  name: "collect",
  description: "",
  execute: async (_, ctx) => `${await ctx.waitFor("paid", { timeoutMs: 60_000 })} in ${ctx.context?.shop}`,
});
const collector = (store = memoryStore()) =>
  new Agent({
    model: scriptedModel((request) => resultsIn(request)[0] ?? call("collect")),
    tools: [collect],
    store,
  });

test("only staff send a signal, which counts once, and a thread that waits for one is not among theirs", async () => {
  const { send, json } = clientOf({
    agent: collector(),
    auth: byHeader,
    context: (owner) => ({ shop: `${owner}'s` }),
  });
  const [ana, staff] = [{ user: "ana" }, { user: "staff" }];
  await send("/threads/t/runs", { input: "Go" }, ana);
  expect(await json("/waiting", undefined, staff)).toEqual({ threads: [] });

  const signal = { name: "paid", value: 25, key: "event-1" };
  expect((await send("/threads/t/signals", signal, ana)).status).toBe(403);
  expect((await send("/threads/other/signals?owner=ana", signal, staff)).status).toBe(404);
  for (const _ of [1, 2])
    expect((await send("/threads/t/signals?owner=ana", signal, staff)).status).toBe(204);
  await vi.waitFor(
    async () => expect((await json("/threads/t", undefined, ana)).text).toBe("25 in ana's"),
    SOON,
  );
});

test("a run that had a context from auth is not woken without one", async () => {
  const errors = vi.spyOn(console, "error").mockImplementation(() => {});
  const stopping = new AbortController();
  const agent = collector();
  const auth = () => ({ owner: "ana", context: { shop: "auth" } });
  const { send, app } = clientOf({ agent, auth, signal: stopping.signal });
  await send("/threads/t/runs", { input: "Go" });
  await later(60_000, app.wake);
  stopping.abort();
  expect(await statusOf(agent.store, "ana/t")).toBe("paused");
  expect(errors.mock.calls.join()).toMatch("give createApp() a `context`");

  await later(130_000, clientOf({ agent, auth, context: () => ({ shop: "the server" }) }).app.wake);
  expect((await agent.state("ana/t")).text).toBe("undefined in the server");
});

test("a thread that a script began is woken by the served agent that has its tool", async () => {
  const agent = collector();
  await agent.run("Go", { thread: "t" });
  await later(60_000, clientOf({ agent: answering(agent.store, "Wrong") }).app.wake);
  expect(await statusOf(agent.store, "t")).toBe("paused");
  await later(60_000, clientOf({ agent: answering(agent.store, "Wrong"), agents: { agent } }).app.wake);
  expect((await agent.state("t")).text).toBe("undefined in undefined");
});
