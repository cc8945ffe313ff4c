import * as v from "valibot";
import { team } from "../../core/teams/index.js";
import {
  Agent,
  agentNode,
  agentTool,
  END,
  memoryStore,
  START,
  StateGraph,
  tool,
  VictorError,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { byHeader } from "../http/app.fixture.js";
import { createApp } from "../http/index.js";
import { inspector } from "./index.js";

export const USAGE = { inputTokens: 100, outputTokens: 10, cachedTokens: 80, cost: 0.01 };

/**
 * A shop's agent, graph and team, with the inspector. `mark` is added to all that models and tools say. The agent
 * looks up an order on "Where", refunds it on "Refund", mails on "Mail", delegates on "Ask", and fails once on "Flaky".
 */
export function shop({
  store = memoryStore(),
  mark = "",
  use = [],
  system = `Help.${mark}`,
  ...options
} = {}) {
  const done = [];
  const order = v.object({ id: v.number() });
  const recording = (name, result, more) =>
    tool({
      name,
      description: name + mark,
      input: order,
      execute: ({ id }) => done.push(`${name} ${id}`) && result(id),
      ...more,
    });
  let isDown = true;
  const modelOf = (id) => ({
    ...scriptedModel(({ messages, system }) => {
      const [{ type, text }] = messages.at(-1).parts;
      const say = (reply) => ({ ...reply, usage: USAGE });
      if (type === "tool_result") return say({ text: `${id} says: ${text}` });
      if (text.startsWith("Broken")) return new VictorError("model_failed", `It broke.${mark}`);
      isDown = text.startsWith("Flaky") && !isDown;
      if (isDown) return new VictorError("overloaded", `Busy.${mark}`, { retryable: true, retryAfterMs: 1 });
      const name = { Where: "find_order", Refund: "refund", Mail: "mail", Ask: "expert", Invent: "teleport" }[
        text.split(" ")[0]
      ];
      const args = name === "expert" ? { task: "Where is 7" } : { id: Number(/\d+/.exec(text)?.[0]) };
      return say(name ? { calls: [{ name, args }] } : { text: `${id} under ${system} to ${text}` });
    }),
    id,
  });
  isDown = false;
  const [model, other] = [modelOf("small"), modelOf("large")];
  const findOrder = recording(
    "find_order",
    (id) => (id ? `Order ${id} is in Oslo${mark}` : Promise.reject(new Error(`No order${mark}`))),
    { effects: ["read"] },
  );
  const tools = [
    findOrder,
    recording("refund", (id) => `Refunded ${id}${mark}`, { needsApproval: true }),
    recording("mail", (id) => `Mailed ${id}${mark}`),
    agentTool(new Agent({ model, tools: [findOrder] }), { name: "expert", description: "Knows orders" }),
  ];
  const agent = new Agent({ model, system, tools, store, use });
  const writer = new Agent({ model, system: "Write." });
  const graph = new StateGraph()
    .addNode(
      `draft${mark}`,
      agentNode(writer, { input: ({ topic }) => topic, update: ({ text }) => ({ text }) }),
    )
    .addNode("publish", ({ text }) => done.push("publish") && { published: text })
    .addNode("shelve", () => ({ shelved: true }), { effects: ["read"] })
    .addEdge(START, `draft${mark}`)
    .addConditionalEdges(`draft${mark}`, ({ isSecret }) => (isSecret ? "secret" : "public"), {
      secret: "shelve",
      public: "publish",
    })
    .addEdge("publish", END)
    .compile({ store });
  const desk = team({
    formation: "pipeline",
    model,
    store,
    members: [
      { id: "writer", goal: "Write." },
      { id: "editor", goal: "Edit." },
    ],
  });

  const app = createApp({
    agent,
    workflows: { graph },
    teams: { desk },
    auth: byHeader,
    inspect: inspector({ models: [other] }),
    ...options,
  });
  const send = (path, body, { user = "staff", method = body ? "POST" : "GET" } = {}) =>
    app.request(path, { method, headers: user ? { user } : {}, body: body && JSON.stringify(body) });
  const json = async (path, ...rest) => (await send(`/inspect${path}`, ...rest)).json();
  return { store, done, agent, graph, desk, app, send, json };
}
