import { describe, expect, test } from "vitest";
import * as z from "zod";
import { driveRun, reduceThread, ThreadFollower } from "../../client.js";
import { Agent, agentTool, budget, memoryStore, tool, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect } from "../agent/agent.fixture.js";
import { toJson } from "../json.js";
import { roundsOf, seeded } from "../random.fixture.js";
import { pay, randomAnswer, randomRunnable, storedView } from "./random-threads.fixture.js";

test("a live run and its stored history give equal views, and no view is changed", async () => {
  const statuses = new Set();
  for (let seed = 1; seed <= roundsOf(50); seed++) {
    const [random, store] = [seeded(seed), memoryStore()];
    const [runnable, input] = randomRunnable(random, store);
    let view;
    for (let run = 0; run < 6; run++) {
      const answers = view?.interrupts
        .filter((_, index) => !index || random.below(2))
        .map((asked) => [asked.id, randomAnswer(random, asked)]);
      const stream =
        view && view.status !== "done" && random.below(5)
          ? runnable.resumeStream("t", Object.fromEntries(answers))
          : runnable.stream(input(), { thread: "t", ifPaused: "decline" });
      try {
        // A frozen view would throw if the reducer changed it.
        for await (const event of stream) view = toJson(reduceThread(view, event), "view");
      } catch (error) {
        if (!view.error) throw error;
      }
      expect(view, `seed ${seed}, run ${run}`).toEqual(await storedView(store));
      for (const [, status] of JSON.stringify(view).matchAll(/"status":"(\w+)"/g)) statuses.add(status);
    }
  }
  expect([...statuses].sort()).toEqual([
    "cancelled",
    "declined",
    "done",
    "failed",
    "paused",
    "pending",
    "stopped",
    "waiting",
  ]);
});

test("a view has a subagent's work inside its call, with the arguments that ran", async () => {
  const clerk = new Agent({ model: scriptedModel([call("pay", { amount: 500 }), "Paid."]), tools: [pay] });
  const model = scriptedModel([call("clerk", { task: "Pay" }), '{"ok":true}']);
  const agent = new Agent({ model, tools: [agentTool(clerk, { name: "clerk", description: "" })] });
  const [{ id }] = (await agent.run("Go", { thread: "t", output: z.object({ ok: z.boolean() }) })).interrupts;
  expect((await storedView(agent.store)).messages[1].parts).toMatchObject([{ status: "waiting" }]);
  await agent.resume("t", { [id]: { approved: true, args: { amount: 50 } } });

  const inner = [
    { role: "user", parts: [{ text: "Pay" }] },
    { role: "assistant", parts: [{ name: "pay", args: { amount: 50 }, status: "done", output: "ok" }] },
    { role: "assistant", parts: [{ text: "Paid." }] },
  ];
  expect(await storedView(agent.store)).toMatchObject({
    status: "done",
    messages: [
      { role: "user", parts: [{ type: "text", text: "Go" }] },
      { role: "assistant", parts: [{ name: "clerk", status: "done", messages: inner }] },
      { role: "assistant", parts: [{ text: '{"ok":true}' }] },
    ],
  });
});

test("a retry withdraws its text, a refused run changes only the error, and earlier messages keep their identity", async () => {
  const flaky = (_, { onDelta }) =>
    onDelta("content", "Wrong") ??
    new VictorError("model_failed", "Down.", { retryable: true, retryAfterMs: 1 });
  const agent = new Agent({
    model: scriptedModel([flaky, { text: "Right", ...call("pay", { amount: 1 }) }]),
    tools: [pay],
  });
  const events = await collect(agent.stream("Go", { thread: "t" }));
  const follower = new ThreadFollower();
  const changes = events.flatMap((event) => follower.push(event)).map(({ type, text }) => text ?? type);
  expect(changes).toEqual(["input", "Wrong", "withdrawn", "Right", "reply_end", "call"]);

  const early = reduceThread(undefined, events.slice(0, 1));
  const paused = reduceThread(early, events.slice(1));
  expect(paused.messages[0]).toBe(early.messages[0]);
  const refusal = (await agent.stream("More", { thread: "t" }).next()).value;
  expect(reduceThread(paused, refusal)).toEqual({
    ...paused,
    error: { code: "thread_paused", message: refusal.message },
  });
});

describe("driveRun", () => {
  const ask = tool({ name: "ask", description: "", execute: (_, ctx) => ctx.interrupt("Which seat?") });
  const script = () => scriptedModel([call("ask"), call("pay", { amount: 1 }), "Done."]);
  const drive = (agent, replyTo) =>
    driveRun(agent.stream("Go", { thread: "t" }), {
      resume: (answers) => agent.resumeStream("t", answers),
      ask: ([prompt]) => ({ [prompt.interrupt.id]: replyTo(prompt) }),
    });

  test("gives a question its words, and an approval or a budget a decision", async () => {
    const agent = new Agent({
      model: script(),
      tools: [ask, pay],
      use: [budget({ calls: 2, atLimit: "ask" })],
    });
    const said = { "A question": "yes", "Allow pay?": "Too much", "Allow as much again?": "Y" };
    expect((await drive(agent, ({ title }) => said[title])).status).toBe("done");
    expect((await storedView(agent.store)).messages.slice(1, 3).map(({ parts }) => parts[0])).toMatchObject([
      { status: "done", output: "yes" },
      { status: "declined", output: "The user declined this call: Too much" },
    ]);
  });

  test("leaves the run paused when nobody replies", async () => {
    const result = await drive(new Agent({ model: script(), tools: [ask] }), () => undefined);
    expect(result).toMatchObject({ status: "paused", interrupts: [{ value: "Which seat?" }] });
  });
});
