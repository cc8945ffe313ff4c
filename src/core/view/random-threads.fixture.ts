import * as z from "zod";
import { reduceThread, replayThread } from "../../client.js";
import {
  Agent,
  agentNode,
  agentTool,
  blockPattern,
  budget,
  fitContext,
  policy,
  redact,
  START,
  StateGraph,
  VictorError,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { counted } from "../agent/agent.fixture.js";
import { callTool } from "../agent/call-tool.js";
import { team } from "../teams/index.js";

export const storedView = async (store, thread = "t") =>
  reduceThread(undefined, await replayThread(store, thread));
export const pay = counted({ name: "pay", input: z.object({ amount: z.number() }), needsApproval: true });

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

export function randomRunnable(random, store) {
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

export const randomAnswer = (random, { kind }) =>
  kind === "approval"
    ? random.pick([{ approved: false }, { approved: true }, { approved: true, args: { amount: 9 } }])
    : { approved: !!random.below(3) };
