import { describe, expect, test } from "vitest";
import * as z from "zod";
import { driveRun, reduceThread, replayThread, ThreadFollower } from "../../client.js";
import {
  Agent,
  agentNode,
  agentTool,
  blockPattern,
  budget,
  fitContext,
  memoryStore,
  policy,
  redact,
  START,
  StateGraph,
  tool,
  VictorError,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted } from "../agent/agent.fixture.js";
import { callTool } from "../agent/call-tool.js";
import { toJson } from "../json.js";
import { roundsOf, seeded } from "../random.fixture.js";
import { team } from "../teams/index.js";

const storedView = async (store, thread = "t") => reduceThread(undefined, await replayThread(store, thread));
const pay = counted({ name: "pay", input: z.object({ amount: z.number() }), needsApproval: true });

/** An agent whose model does anything at all, with subagents `depth` deep. */
function randomAgent(random, depth, more) {
  const { pick, below } = random;
  const tools = [
    pay,
    counted({ name: "look", effects: ["read"], execute: () => pick(["a key-1", "PIN", { rows: [1] }]) }),
    counted({ name: "fail", execute: () => Promise.reject(new Error("No.")) }),
    counted({ name: "ask", execute: (_, ctx) => ctx.interrupt("Which?") }),
    ...(depth ? [agentTool(randomAgent(random, depth - 1), { name: "clerk", description: "" })] : []),
  ];
  const calls = [
    ...["look", "fail", "ask", "none"].map((name) => ({ name })),
    ...[{ amount: 5 }, { amount: "7" }, "{broken"].map((args) => ({ name: "pay", args })),
    ...[1, 2].map(() => ({ name: "clerk", args: { task: "Do it" } })),
  ];
  const model = scriptedModel((_, { onDelta }) => {
    if (!below(12)) {
      onDelta("content", "Half a ");
      return new VictorError("model_failed", "Down.");
    }
    const text = pick(["Some words, key-2.", "More words. ".repeat(40), "A PIN."]);
    const made = Array.from({ length: below(2) * (1 + below(3)) }, () => pick(calls));
    return { text, thinking: pick(["", "Hm."]), calls: made, usage: { inputTokens: 3, outputTokens: 1 } };
  });
  return new Agent({ model, tools, maxSteps: 3, ...more });
}

function randomRunnable(random, store) {
  const use = random.pick([
    [],
    [policy([redact([/key-\d/]), blockPattern(/PIN/, { decision: random.pick(["ask", "deny"]) })])],
    [fitContext({ window: 512 }), budget({ calls: 5, atLimit: "ask" })],
    [
      {
        model: async (request, _, next) => ({
          ...(await next(request)),
          ...(random.below(3) ? {} : { parts: [{ type: "text", text: "Replaced." }] }),
        }),
      },
    ],
  ]);
  const kind = random.below(4);
  if (kind < 2)
    return [randomAgent(random, 2, { store, use }), () => random.pick(["Go", "With key-3", "A PIN"])];
  const members = ["a", "b"].map((id) => ({ id, agent: randomAgent(random, 1, { use }) }));
  if (kind === 2) return [team({ formation: "parallel", members, store }), () => "Go"];
  const node = ({ agent }) => agentNode(agent, { input: () => "Go", update: () => ({}) });
  const inner = new StateGraph().addNode("in:ner", node(members[1])).addEdge(START, "in:ner").compile();
  const graph = new StateGraph()
    .addNode("a/b", node(members[0]))
    .addNode("sub", inner)
    .addNode(
      "direct",
      async (_, parent) => void (await callTool(pay, { amount: 1 }, [], { parent, key: "k" })),
    )
    .addEdge(START, "a/b")
    .addEdge(START, "sub")
    .addEdge(START, "direct");
  return [graph.compile({ store }), () => ({})];
}

test("a live run and its stored history give equal views, and no view is changed", async () => {
  const statuses = new Set();
  for (let seed = 1; seed <= roundsOf(50); seed++) {
    const [random, store] = [seeded(seed), memoryStore()];
    const [runnable, input] = randomRunnable(random, store);
    const answerTo = ({ kind }) =>
      kind === "approval"
        ? random.pick([{ approved: false }, { approved: true }, { approved: true, args: { amount: 9 } }])
        : { approved: !!random.below(3) };
    let view;
    for (let run = 0; run < 6; run++) {
      const answers = view?.interrupts
        .filter((_, index) => !index || random.below(2))
        .map((asked) => [asked.id, answerTo(asked)]);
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
