// A Worker that passes /CLASS/NAME/ROUTE to a thread's object. Its tools and nodes call the test's server.
import { call, resultsIn } from "../../src/core/agent/agent.fixture.js";
import { Agent, append, END, START, StateGraph, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { payingAgent } from "../suite/agents.fixture.js";
import { ThreadObject } from "./index.js";

const visit = async (name, { context, thread, signal }) =>
  (await fetch(`${context.SERVER}/${thread}/${name}`, { signal })).text();

abstract class Watched extends ThreadObject {
  alarmMs = 200;
  maxRecoveries = 2;

  async onEvent({ type, result }) {
    if (type === "stream_end") await visit(result.reason ?? result.status, { context: this.env, ...result });
  }
}

export class Chat extends Watched {
  create(store) {
    const tools = [
      tool({ name: "first", description: "Writes", execute: (_, ctx) => visit("first", ctx) }),
      tool({
        name: "slow",
        description: "Reads",
        effects: ["read"],
        execute: (_, ctx) => visit("slow", ctx),
      }),
    ];
    const reply = (request) =>
      [call("first"), call("slow")][resultsIn(request).length] ?? resultsIn(request).join();
    return new Agent({ model: scriptedModel(reply), tools, store });
  }
}

export class Flow extends Watched {
  create(store) {
    return new StateGraph({ reducers: { log: append } })
      .addNode("first", async (_, ctx) => ({ log: [await visit("first", ctx)] }))
      .addNode("slow", async (_, ctx) => ({ log: [await visit("slow", ctx)] }))
      .addEdge(START, "first")
      .addEdge("first", "slow")
      .addEdge("slow", END)
      .compile({ store });
  }
}

export class Payment extends ThreadObject {
  create = (store) => payingAgent(store, "workerd");

  onEvent({ type }) {
    if (type === "tool_result") throw new Error("This hook is meant to fail.");
  }
}

export class Noisy extends ThreadObject {
  create(store) {
    return new Agent({ model: scriptedModel(() => "word ".repeat(12_000)), store });
  }
}

export class Forgetful extends ThreadObject {
  create = () => payingAgent(undefined, "workerd");
}

export class WithoutSqlite extends Payment {}

export default {
  fetch(request, env) {
    const [, kind, name] = new URL(request.url).pathname.split("/");
    return env[kind].getByName(name).fetch(request);
  },
};
