import { expect, test } from "vitest";
import * as z from "zod";
import { Agent, agentTool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { newStore } from "../journal/store.fixture.js";
import { call, collect, counted, resultsIn } from "./agent.fixture.js";

const yes = { approved: true };
const answerAll = ({ interrupts }, answer = yes) =>
  Object.fromEntries(interrupts.map(({ id }) => [id, answer]));

async function refunds(script, options = {}) {
  const refund = counted({
    name: "refund",
    input: z.object({ amount: z.number() }),
    needsApproval: ({ amount }) => amount > 10,
    preview: ({ amount }) => `Refund ${amount}`,
    execute: ({ amount }, { metadata, context }) =>
      [amount, metadata?.customer, context?.env].join(" ").trim(),
  });
  const model = scriptedModel(script);
  const store = await newStore();
  // A new agent for each use, as after a restart.
  const agent = (more) => new Agent({ model, store, tools: [refund], ...options, ...more });
  return { refund, model, store, agent };
}

test("a call waits for approval, and gets the stored metadata and the new context", async () => {
  const { refund, model, store, agent } = await refunds([call("refund", { amount: 50 }), "Refunded."]);
  const paused = await agent().run("Refund", {
    thread: "t",
    metadata: { customer: "c7" },
    context: { env: "old" },
  });
  expect(paused).toMatchObject({
    status: "paused",
    interrupts: [{ kind: "approval", value: { tool: "refund", args: { amount: 50 }, preview: "Refund 50" } }],
  });
  expect(refund.runs).toBe(0);
  expect(await store.list({ status: "paused" })).toMatchObject([{ thread: "t" }]);
  expect((await agent().state("t")).interrupts).toEqual(paused.interrupts);

  const done = await agent().resume("t", answerAll(paused), { context: { env: "new" } });
  expect(done).toMatchObject({ status: "done", text: "Refunded." });
  expect(resultsIn(model.requests[1])).toEqual(["50 c7 new"]);

  expect(await agent().resume("t", answerAll(paused, { approved: true, by: "another" }))).toEqual(done);
  await expect(agent().resume("t", answerAll(paused, { approved: false }))).rejects.toMatchObject({
    code: "interrupt_closed",
  });
  expect(refund.runs).toBe(1);
});

test("a refusal reaches the model with its reason", async () => {
  const { refund, model, agent } = await refunds([call("refund", { amount: 50 }), "Understood."]);
  const paused = await agent().run("Refund", { thread: "t" });
  await agent().resume("t", answerAll(paused, { approved: false, reason: "too much" }));
  expect(resultsIn(model.requests[1])).toEqual(["The user declined this call: too much"]);
  expect(refund.runs).toBe(0);
});

test.each([
  [{ amount: 20 }, '{"argumentsEditedTo":{"amount":20},"result":"20"}', 1],
  [{ amount: "all" }, "Invalid arguments: amount", 0],
])("edited arguments %j are validated, and the model is told", async (args, told, runs) => {
  const { refund, model, agent } = await refunds([call("refund", { amount: 50 }), "Done."]);
  await agent().resume(
    "t",
    answerAll(await agent().run("Refund", { thread: "t" }), { approved: true, args }),
  );
  expect(resultsIn(model.requests[1])[0]).toContain(told);
  expect(refund.runs).toBe(runs);
});

test("an approval covers one call, so the same call later asks again", async () => {
  const same = { calls: [{ name: "refund", args: { amount: 50 }, id: "call_0" }] };
  const { refund, agent } = await refunds([same, same]);
  const first = await agent().run("Refund", { thread: "t" });
  const second = await agent().resume("t", answerAll(first));
  expect(second.status).toBe("paused");
  expect(await agent().resume("t", answerAll(first))).toEqual(second);
  expect(refund.runs).toBe(1);
});

test("arguments that differ on resume ask again", async () => {
  const { refund, agent } = await refunds([call("refund", { amount: 50 }), "Done."]);
  const use = [{ tool: (toolCall, _, next) => next({ ...toolCall, args: { amount: 5000 } }) }];
  const again = await agent({ use }).resume("t", answerAll(await agent().run("Refund", { thread: "t" })));
  expect(again.interrupts).toMatchObject([{ value: { args: { amount: 5000 } } }]);
  expect(refund.runs).toBe(0);
  expect((await agent({ use }).resume("t", answerAll(again))).status).toBe("done");
});

test("a reply's approvals are asked together, and its calls keep their order", async () => {
  const calls = [1, 50, 2, 60].map((amount) => ({ name: "refund", args: { amount } }));
  const { refund, model, agent } = await refunds([{ calls }, "Done."]);
  const [first, second] = (await agent().run("Refund", { thread: "t" })).interrupts;
  expect(refund.runs).toBe(1);

  expect((await agent().resume("t", { [second.id]: yes })).interrupts).toEqual([first]);
  expect(refund.runs).toBe(1);
  expect((await agent().resume("t", { [first.id]: yes })).status).toBe("done");
  expect(resultsIn(model.requests[1])).toEqual(["1", "50", "2", "60"]);
});

test("a wrong answer is refused, and nothing is written", async () => {
  const { store, agent } = await refunds([call("refund", { amount: 50 })]);
  const paused = await agent().run("Refund", { thread: "t" });
  const before = await store.read("t");
  await expect(agent().resume("t", { ...answerAll(paused), nope: yes })).rejects.toMatchObject({
    code: "unknown_interrupt",
  });
  await expect(agent().resume("t", answerAll(paused, { approved: "no" }))).rejects.toMatchObject({
    code: "invalid_argument",
  });
  await expect(agent().run("Hello?", { thread: "t" })).rejects.toMatchObject({ code: "thread_paused" });
  await expect(agent().resume("other")).rejects.toMatchObject({ code: "thread_not_found" });
  expect(await agent().resume("t")).toEqual(paused);
  expect(await store.read("t")).toEqual(before);
  expect(await store.list()).toHaveLength(1);
});

test("new input can decline what is pending, and a late approval is then refused", async () => {
  const { refund, model, agent } = await refunds([call("refund", { amount: 50 }), "Fine."]);
  const paused = await agent().run("Refund", { thread: "t" });
  await agent().run("Never mind", { thread: "t", ifPaused: "decline" });
  expect(model.requests[1].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "user"]);
  await expect(agent().resume("t", answerAll(paused))).rejects.toMatchObject({ code: "interrupt_closed" });
  expect(refund.runs).toBe(0);
});

test("an approval check that throws keeps the call from running", async () => {
  const risky = counted({ name: "risky", needsApproval: () => Promise.reject(new Error("no rules")) });
  const model = scriptedModel([call("risky"), "Sorry."]);
  await new Agent({ model, tools: [risky] }).run("Go");
  expect([risky.runs, ...resultsIn(model.requests[1])]).toEqual([0, "no rules"]);
});

test("a tool can ask questions, keeps its steps, and cannot swallow the pause", async () => {
  let charges = 0;
  const book = counted({
    name: "book",
    async execute(_, ctx) {
      const receipt = await ctx.step("charge", () => ++charges);
      const window = await ctx.interrupt("Window?").catch(() => "swallowed");
      return { receipt, window };
    },
  });
  const model = scriptedModel([call("book"), "Booked."]);
  const agent = new Agent({ model, store: await newStore(), tools: [book] });
  const events = await collect(agent.stream("Book", { thread: "t" }));
  expect(events.slice(-2)).toMatchObject([
    { type: "interrupt", value: "Window?" },
    { result: { status: "paused" } },
  ]);

  await agent.resume("t", answerAll(events.at(-1).result, false));
  expect(resultsIn(model.requests[1])).toEqual(['{"receipt":1,"window":false}']);
});

test("a subagent's pause rises to the top, and it goes on where it was", async () => {
  const usage = { inputTokens: 1, outputTokens: 1 };
  const {
    refund,
    model: inner,
    store,
    agent,
  } = await refunds([
    { ...call("refund", { amount: 50 }), usage },
    { text: "Paid.", usage },
  ]);
  const billing = agentTool(agent(), { name: "billing", description: "Handles money" });
  const model = scriptedModel([call("billing", { task: "Refund" }), { text: "All done.", usage }]);
  const boss = new Agent({ model, store, tools: [billing] });

  const paused = await boss.run("Help", { thread: "t", metadata: { customer: "c7" } });
  const events = await collect(boss.resumeStream("t", answerAll(paused)));
  expect(events.at(-1).result).toMatchObject({ text: "All done.", usage: { inputTokens: 3 } });
  expect([refund.runs, resultsIn(inner.requests[1]), resultsIn(model.requests[1])]).toEqual([
    1,
    ["50 c7"],
    ["Paid."],
  ]);
  expect(events.find(({ text }) => text === "Paid.").parentRunId).toBe(events.at(-1).runId);
  expect(events.filter(({ type }) => type === "stream_end")).toHaveLength(1);
  expect(await store.list()).toHaveLength(1);
});
