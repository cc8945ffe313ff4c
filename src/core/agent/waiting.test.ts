import { expect, test } from "vitest";
import { reduceThread, replayThread } from "../../client.js";
import {
  Agent,
  agentTool,
  deleteThread,
  exportThread,
  importThread,
  START,
  StateGraph,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { sleep } from "../async.js";
import { DAY, HOUR, later } from "../journal/clock.fixture.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { textOf } from "../ports/message.js";
import { nextReminderAt } from "../records/reminders.js";
import { team } from "../teams/index.js";
import { call, collect, counted, resultsIn } from "./agent.fixture.js";

/** It calls the tool that an input names, and otherwise repeats what it last read. */
const model = () =>
  scriptedModel(({ messages, tools }) => {
    const { parts } = messages.at(-1);
    return tools.some(({ name }) => name === textOf(parts)) ? call(textOf(parts)) : `re ${parts[0].text}`;
  });

async function agentWith(tools, store) {
  const made = Object.entries(tools).map(([name, work]) =>
    counted({ name, idempotent: true, execute: (_, ctx) => work(ctx) }),
  );
  return new Agent({ model: model(), tools: made, store: store ?? (await newStore()) });
}

const nap = (ctx) => ctx.sleep(DAY).then(() => "rested");
const pay = async (ctx) => (await ctx.waitFor("paid", { timeoutMs: DAY })) ?? "too late";
const remind = (ctx) => ctx.schedule(DAY, "Follow up").then(() => "noted");
const inputsOf = async (agent, thread = "t") =>
  (await agent.state(thread)).messages.flatMap(({ role, parts }) => (role === "user" ? textOf(parts) : []));

test("a sleep pauses the run, and only its time ends it", async () => {
  const agent = await agentWith({ nap });
  const before = Date.now();
  const events = await collect(agent.stream("nap", { thread: "t" }));
  const { status, wakeAt, interrupts, waits } = events.at(-1).result;
  expect([status, interrupts, wakeAt >= before + DAY && wakeAt <= Date.now() + DAY]).toEqual([
    "paused",
    [],
    true,
  ]);
  const view = reduceThread(undefined, events);
  expect(view).toEqual(reduceThread(undefined, await replayThread(agent.store, "t")));
  expect(view.messages[1].parts[0].status).toBe("waiting");

  expect(await later(HOUR, () => agent.wake())).toEqual([]);
  expect((await agent.resume("t")).wakeAt).toBe(wakeAt);
  await expect(agent.resume("t", { [waits[0].id]: {} })).rejects.toThrow("takes no answer");
  expect(await later(DAY, () => agent.wake())).toMatchObject([
    { thread: "t", status: "done", text: "re rested" },
  ]);
  expect([await later(DAY, () => agent.wake()), await nextReminderAt(agent.store)]).toEqual([[], undefined]);
});

test("a time that has passed does not pause, and a timestamp in place of a length is refused", async () => {
  const agent = await agentWith({
    past: (ctx) => ctx.sleep(new Date(0)),
    stamp: (ctx) => ctx.sleep(Date.now()),
  });
  expect((await agent.run("past")).status).toBe("done");
  expect((await agent.run("stamp")).text).toContain("give a Date");
});

test("a signal continues the run that waits for it", async () => {
  const agent = await agentWith({ pay });
  expect((await agent.run("pay", { thread: "t" })).waits).toMatchObject([{ signal: "paid" }]);
  expect(await agent.signal("t", "shipped", "a box")).toBeUndefined();
  expect(await agent.signal("t", "paid", "5 euros")).toMatchObject({ status: "done", text: "re 5 euros" });
  expect(await later(DAY, () => agent.wake())).toEqual([]);
});

test("early signals are kept in order, each is taken once, and a repeated key counts once", async () => {
  const agent = await agentWith({ pay });
  for (const [value, key] of [["one", "a"], ["again", "a"], ["two"], ["three"]])
    await agent.signal("t", "paid", value, { key });
  for (let turn = 0; turn < 3; turn++) {
    await agent.run("pay", { thread: "t" });
    // Enough turns for a snapshot.
    for (let more = 0; more < 10; more++) await agent.run("Hi", { thread: "t" });
  }
  await agent.signal("t", "paid", "again", { key: "a" });
  expect((await agent.run("pay", { thread: "t" })).status).toBe("paused");
  expect(resultsIn(await agent.state("t"))).toEqual(["one", "two", "three"]);
});

test("a signal that comes after the time limit does not end that wait", async () => {
  const agent = await agentWith({ pay });
  await agent.run("pay", { thread: "t" });
  expect((await later(2 * DAY, () => agent.signal("t", "paid", "5 euros"))).text).toBe("re too late");
});

test("a signal that comes while the thread runs is heard at the next wake", async () => {
  const plain = await newStore();
  let agent;
  const append = async (thread, commit) => {
    if (commit.status === "paused") expect(await agent.signal("t", "paid", "just now")).toBeUndefined();
    return plain.append(thread, commit);
  };
  agent = await agentWith({ pay }, { ...plain, append });
  await agent.run("pay", { thread: "t" });
  expect(await agent.wake()).toMatchObject([{ text: "re just now" }]);
});

test("a scheduled turn comes once, however long the chat goes on meanwhile", async () => {
  const agent = await agentWith({ remind });
  expect((await agent.run("remind", { thread: "t" })).status).toBe("done");
  for (let turn = 0; turn < 25; turn++) await agent.run("Hi", { thread: "t" });
  expect(await later(DAY, () => agent.wake())).toMatchObject([{ text: "re Follow up" }]);
  await later(DAY, async () => {
    for (let turn = 0; turn < 25; turn++) await agent.run("Hi", { thread: "t" });
    expect(await agent.wake()).toEqual([]);
  });
  const { messages } = reduceThread(undefined, await replayThread(agent.store, "t"));
  expect(messages.filter(({ isScheduled }) => isScheduled)).toMatchObject([
    { parts: [{ text: "Follow up" }] },
  ]);
});

test("a scheduled turn declines nothing, and comes once the pause is over", async () => {
  const agent = await agentWith({ both: (ctx) => remind(ctx).then(() => ctx.interrupt("Sure?")) });
  const [{ id }] = (await agent.run("both", { thread: "t" })).interrupts;
  await later(DAY, async () => {
    expect([await agent.wake(), await nextReminderAt(agent.store)]).toEqual([[], undefined]);
    await agent.resume("t", { [id]: "Yes" });
    await agent.wake();
  });
  expect(await inputsOf(agent)).toEqual(["both", "Follow up"]);
});

test("a subagent can wait", async () => {
  const inner = await agentWith({ nap });
  const script = scriptedModel([call("helper", { task: "nap" }), "Done."]);
  const tools = [agentTool(inner, { name: "helper", description: "Naps" })];
  const agent = new Agent({ model: script, tools, store: await newStore() });
  expect((await agent.run("Go")).status).toBe("paused");
  expect(await later(DAY, () => agent.wake())).toMatchObject([{ text: "Done." }]);
});

test("a graph sleeps, takes a signal in each branch, and schedules an update", async () => {
  const graph = new StateGraph()
    .addNode("a", async (_, ctx) => ({ a: await ctx.waitFor("paid") }))
    .addNode("b", async (_, ctx) => ({ b: await ctx.waitFor("paid") }))
    .addNode("c", async ({ again }, ctx) => {
      if (again) return;
      await nap(ctx);
      await ctx.schedule(DAY, { again: true });
    })
    .addEdge(START, "a")
    .addEdge(START, "b")
    .addEdge(START, "c")
    .compile({ store: await newStore() });
  expect((await graph.invoke({}, { thread: "t" })).waits).toHaveLength(3);
  await graph.signal("t", "paid", 1);
  const { state, waits } = await later(DAY, () => graph.signal("t", "paid", 2));
  expect([[state.a, state.b].sort(), waits]).toEqual([[1, 2], undefined]);
  expect(await later(3 * DAY, () => graph.wake())).toMatchObject([
    { status: "paused", state: { again: true } },
  ]);
});

test("a team wakes for a scheduled task", async () => {
  const tools = [counted({ name: "remind", execute: (_, ctx) => remind(ctx) })];
  const members = [{ id: "clerk", goal: "Work.", tools }];
  const script = scriptedModel([call("remind"), "Noted.", "Followed up."]);
  const desk = team({ formation: "sequential", model: script, members, store: await newStore() });
  await desk.run("Remember this");
  expect(await later(DAY, () => desk.wake())).toMatchObject([{ status: "done", output: "Followed up." }]);
});

test("what shares a store wakes only its own threads", async () => {
  const own = await agentWith({ nap });
  const other = await agentWith({ pay }, own.store);
  const graph = new StateGraph()
    .addNode("nap", () => {})
    .addEdge(START, "nap")
    .compile({ store: own.store });
  await own.run("nap", { thread: "t" });
  await later(DAY, async () => {
    expect([await other.wake(), await graph.wake(), await own.wake({ prefix: "u" })]).toEqual([[], [], []]);
    expect(await own.wake()).toMatchObject([{ thread: "t" }]);
  });
});

test("an import waits as its thread did, and a deletion leaves no reminder", async () => {
  const agent = await agentWith({ both: (ctx) => remind(ctx).then(() => nap(ctx)) });
  await agent.run("both", { thread: "t" });
  const text = await exportThread(agent.store, "t");
  await deleteThread(agent.store, "t");
  expect(await nextReminderAt(agent.store)).toBeUndefined();
  await importThread(agent.store, text);
  await later(DAY, () => agent.wake());
  expect(await inputsOf(agent)).toEqual(["both", "Follow up"]);
});

test("a thread that fails does not keep the others from waking", async () => {
  const store = await newStore();
  const graph = new StateGraph()
    .addNode("nap", ({ isBad }, ctx) => nap(ctx).then(() => (isBad ? Promise.reject(new Error("No")) : {})))
    .addEdge(START, "nap")
    .compile({ store });
  await graph.invoke({ isBad: true }, { thread: "bad" });
  // Threads that are due in the same millisecond have no order.
  await later(HOUR, () => graph.invoke({}, { thread: "good" }));
  expect(await later(2 * DAY, () => graph.wake({ concurrency: 1 }))).toMatchObject([
    { thread: "bad", status: "failed", error: { code: "node_failed" } },
    { thread: "good", status: "done" },
  ]);
});

test.each(["before", "after"])("a crash %s any commit of a wake loses and doubles nothing", async (when) => {
  for (let at = 1; ; at++) {
    const store = await newStore();
    const tools = { all: async (ctx) => [await remind(ctx), await pay(ctx), await nap(ctx)].join() };
    const [agent, doomed] = [await agentWith(tools, store), dying(store, at, when)];
    await agent.run("all", { thread: "t" });
    const other = await agentWith(tools, doomed);
    await other.signal("t", "paid", "5", { key: "k", leaseMs: 50 }).catch(() => {});
    await later(DAY, () => other.wake({ leaseMs: 50 }));
    // A lease may go by the database's clock, which `later` does not move.
    await sleep(60);
    for (const days of [2, 4]) await later(days * DAY, () => agent.wake());
    expect([
      await inputsOf(agent),
      resultsIn(await agent.state("t")),
      (await agent.state("t")).status,
    ]).toEqual([["all", "Follow up"], ["noted,5,rested"], "done"]);
    if (!doomed.dead) break;
  }
});
