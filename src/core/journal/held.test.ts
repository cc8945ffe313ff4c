import { expect, test } from "vitest";
import {
  Agent,
  blockPattern,
  exportThread,
  importThread,
  memoryStore,
  policy,
  START,
  StateGraph,
  tool,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call } from "../agent/agent.fixture.js";
import { threadNamespace } from "../records/copies.js";

const PIN = "PIN-4242";
const pin = tool({ name: "pin", description: "Reads the PIN", execute: () => PIN });
const stages = [
  ["request", `Mine is ${PIN}`, () => "Noted."],
  ["toolResult", "Go", ({ messages }) => (messages.length === 1 ? call("pin") : "Done.")],
  ["response", "Go", ({ messages }) => (messages.length === 1 ? `It is ${PIN}` : "Done.")],
];
const agentFor = (stage, script, store = memoryStore()) =>
  new Agent({
    store,
    model: scriptedModel(script),
    tools: [pin],
    use: [policy([blockPattern(/PIN-\d+/, { decision: "ask", on: [stage] })])],
  });
const everything = async ({ store }) =>
  JSON.stringify([await store.read("t"), await store.records.list(threadNamespace("t"))]);

test.each(stages)("a %s that is declined or passed over is erased", async (stage, input, script) => {
  const dismissals = [
    (agent, id) => agent.resume("t", { [id]: { approved: false } }),
    (agent) =>
      agent
        .run("Never mind", { thread: "t", ifPaused: "decline" })
        .then(
          async ({ interrupts: [asked] }) => asked && agent.resume("t", { [asked.id]: { approved: false } }),
        ),
  ];
  for (const dismiss of dismissals) {
    const agent = agentFor(stage, script);
    const { interrupts } = await agent.run(input, { thread: "t" });
    expect(interrupts[0].value.preview).toContain(PIN);
    expect((await agent.state("t")).interrupts).toEqual(interrupts);
    await dismiss(agent, interrupts[0].id);
    expect(await everything(agent)).not.toContain(PIN);
  }
});

test.each(stages)("a %s that waits moves with an export and a fork", async (stage, input, script) => {
  const [first, second] = [agentFor(stage, script), agentFor(stage, script)];
  const { interrupts } = await first.run(input, { thread: "t" });
  await importThread(second.store, await exportThread(first.store, "t"));
  await second.fork("t", { thread: "copy" });
  await second.resume("t", { [interrupts[0].id]: { approved: false } });
  expect(await everything(second)).not.toContain(PIN);
  expect((await second.resume("copy", { [interrupts[0].id]: { approved: true } })).status).toBe("done");
  expect(JSON.stringify((await second.state("copy")).messages)).toContain(PIN);
});

test("a thread and its export hold nothing of global state, and a resumed node still gets its own result", async () => {
  const graph = new StateGraph()
    .addNode("join", async ({ name }, ctx) => {
      const names = await ctx.state("global").update("names", (earlier = []) => [...earlier, name]);
      await ctx.interrupt("Sure?");
      return { place: names.length };
    })
    .addEdge(START, "join")
    .compile({ store: memoryStore() });
  await graph.invoke({ name: "Ana Secret" });
  const { interrupts } = await graph.invoke({ name: "Bo" }, { thread: "t" });
  await graph.invoke({ name: "Cy Secret" });
  expect(await exportThread(graph.store, "t")).not.toContain("Secret");
  expect((await graph.resume("t", { [interrupts[0].id]: true })).state.place).toBe(2);
  expect(await everything(graph)).not.toContain("Secret");
});

test("a run hook changes state in each turn, and not only in the first", async () => {
  const counts = [];
  const run = async (turn, next) =>
    counts.push(await turn.state("conversation").update("runs", (n = 0) => n + 1)) && next();
  const agent = new Agent({ model: scriptedModel(() => "Hi"), use: [{ run }, { run }] });
  for (const input of ["One", "Two"]) await agent.run(input, { thread: "t" });
  expect(counts).toEqual([1, 2, 3, 4]);
});
