// The programs whose threads are in the golden files of format 2. Change them only as a user could.
import { createApp } from "../../../src/adapters/http/index.js";
import { connect } from "../../../src/client.js";
import { memory, openIndex } from "../../../src/embeddings.js";
import { Agent, blockPattern, budget, cached, policy, START, StateGraph, tool } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";

const embedder = { id: "flat", local: true, embed: async (texts) => texts.map(() => Float32Array.of(1, 0)) };

export async function programsOn(store, model = scriptedModel(() => "Noted.")) {
  const remembered = memory({ index: await openIndex({ embedder, store }), minScore: 2 });
  const spending = budget({ key: "ana", calls: 100 });
  const use = [remembered, spending, policy([blockPattern(/PIN-\d+/, { decision: "ask" })])];
  const agent = new Agent({ store, model: cached(model), use });
  const graph = new StateGraph()
    .addNode("queue", async (_, ctx) => {
      const ticket = await ctx.state("global").update("tickets", (last = 0) => last + 1);
      await ctx.interrupt("Ready?");
      return { ticket };
    })
    .addEdge(START, "queue")
    .compile({ store });
  return { agent, graph, remembered, spending };
}

/** Leaves two threads paused, and two as a crash does: in a model call, and just after a change to shared state. */
export async function fill(store) {
  const { agent, graph, remembered } = await programsOn(store);
  await agent.run("I like tea", { thread: "agent", owner: "ana" });
  await agent.run("Mine is PIN-4242", { thread: "agent" });
  await remembered.remember("ana", "Lives in Tromsø");
  await graph.invoke({}, { thread: "graph" });

  const hangs = (start) => new Promise((reached) => start(() => new Promise(reached)));
  await hangs(async (hang) => {
    const update = (...args) => store.records.update(...args).then(hang);
    const crashing = await programsOn({ ...store, records: { ...store.records, update } });
    await crashing.graph.invoke({}, { thread: "crashed graph" });
  });
  await hangs(async (hang) => {
    const crashing = await programsOn(store, scriptedModel(hang));
    await crashing.agent.run("Hello", { thread: "crashed agent", owner: "ana" });
  });
}

/** A served agent that waits when it is told to "Collect", and never ends its reply to "Hang". */
export function deskOn(store, signal) {
  const collect = tool({
    name: "collect",
    description: "Collects",
    async execute(_, ctx) {
      await ctx.schedule(0, "Follow up");
      return [await ctx.waitFor("paid"), await ctx.waitFor("sent")];
    },
  });
  const model = scriptedModel(({ messages }, call) => {
    const [{ text }] = messages.at(-1).parts;
    if (text === "Collect") return { calls: [{ name: "collect" }] };
    if (text !== "Hang") return `Got ${text}`;
    call.onDelta("content", "Half");
    return new Promise(() => {});
  });
  const agent = new Agent({ store, model, tools: [collect] });
  const app = createApp({
    agent,
    settings: { choices: () => ({ tone: ["plain", "warm"] }), agentFor: () => agent },
    signal,
  });
  return {
    agent,
    app,
    client: connect("http://localhost", { fetch: (url, init) => app.request(url, init) }),
  };
}

/** Leaves a thread with a history, an edit, a stopped reply, a title, settings, a wait, an early signal and a later turn. */
export async function fillDesk(store) {
  const { agent, client } = deskOn(store);
  const history = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello" },
  ];
  await agent.run("Wrong", { thread: "desk", history });
  const thread = client.thread("desk", { onEvent: ({ text }) => text === "Half" && thread.stop() });
  await thread.edit(1, "Hang");
  await thread.rename("Order 7");
  await thread.choose({ tone: "warm" });
  await thread.send("Collect");
  await agent.signal("desk", "sent", "parcel", { key: "early" });
}
