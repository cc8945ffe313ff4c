// The programs whose threads are in the golden files. They stand for users' code: change them only as a user could.
import { team } from "../../../src/core/teams/index.js";
import { openIndex } from "../../../src/embeddings.js";
import {
  Agent,
  ALLOW,
  agentTool,
  append,
  budget,
  DENY,
  policy,
  START,
  StateGraph,
  storeFiles,
  tool,
} from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { fileTools } from "../../../src/tools/index.js";

const playing = (...replies) =>
  scriptedModel(({ messages }) => replies[messages.filter(({ role }) => role === "assistant").length]);
const calls = (...pairs) => ({ calls: pairs.map(([name, args = {}]) => ({ name, args })) });

export function programsOn(store) {
  const files = storeFiles(store);
  const pay = tool({
    name: "pay",
    description: "Pays",
    needsApproval: true,
    execute: (_, { metadata }) => `Paid ${metadata.customer}`,
  });
  const count = tool({
    name: "count",
    description: "Counts",
    needsApproval: true,
    localOnly: true,
    execute: (_, ctx) =>
      ctx.step("add", (inner) => inner.state("global").update("visits", (visits = 0) => visits + 1)),
  });
  const clerk = new Agent({
    model: { ...playing(calls(["pay"]), "It is paid."), local: true },
    tools: [pay],
  });
  const spending = budget({ key: "all", tokens: 1e6 });
  const agent = new Agent({
    store,
    system: "Be brief.",
    model: {
      ...playing(
        calls(["write_file", { path: "a.txt", content: "Tromsø 🦭" }], ["list_files"], ["count"]),
        calls(["clerk", { task: "Pay" }]),
        "All done.",
      ),
      local: true,
    },
    tools: [...fileTools({ files }), count, agentTool(clerk, { name: "clerk", description: "Pays" })],
    use: [
      { perceive: () => "Mind the time." },
      spending,
      policy([{ name: "no lists", toolCall: ({ tool }) => (tool.name === "list_files" ? DENY : ALLOW) }]),
    ],
  });
  const graph = new StateGraph({ reducers: { log: append } })
    .addNode("quick", () => ({ log: ["quick"] }))
    .addNode("ask", async (_, ctx) => ({ log: [await ctx.interrupt("Which?")] }))
    .addEdge(START, "quick")
    .addEdge(START, "ask")
    .compile({ store });
  const crew = team({
    store,
    formation: "sequential",
    members: [
      { id: "a", model: playing("Drafted.") },
      { id: "b", model: playing(calls(["pay"]), "Settled."), tools: [pay] },
    ],
  });
  return { agent, graph, crew, files, spending, index: () => openIndex({ store, dimensions: 3 }) };
}

export const approval = ({ interrupts: [{ id }] }) => ({ [id]: { approved: true } });

/** Leaves each thread paused. */
export async function fill(store) {
  const { agent, graph, crew, index } = programsOn(store);
  const metadata = { customer: "Ada" };
  await agent.resume("agent", approval(await agent.run("Go", { thread: "agent", key: "k", metadata })));
  await graph.invoke({ log: ["start"] }, { thread: "graph" });
  await crew.run("Settle it", { thread: "team", metadata });
  await (await index()).add([
    { id: "x", vector: [1, 0, 0], text: "ferry", metadata: { year: 2026 } },
    { id: "y", vector: [0, 1, 0], text: "bus" },
  ]);
}
