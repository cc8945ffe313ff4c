// One of each kind of runnable. Each calls the test's server for "first", which writes, and then for "slow".
import { call, resultsIn } from "../../src/core/agent/agent.fixture.js";
import { team } from "../../src/core/teams/index.js";
import { Agent, append, END, START, StateGraph, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { payingAgent } from "./agents.fixture.js";

export const visit = async (name, { context, thread, signal }) =>
  (await fetch(`${context.SERVER}/${thread}/${name}`, { signal })).text();

const visiting = (name, options?) =>
  tool({ name, description: name, execute: (_, ctx) => visit(name, ctx), ...options });

function calling(...tools) {
  const reply = (request) => {
    const next = tools[resultsIn(request).length];
    return next ? call(next.name) : resultsIn(request).join();
  };
  return { model: scriptedModel(reply), tools };
}

export function threeKinds(store) {
  const [first, slow] = [visiting("first"), visiting("slow", { effects: ["read"] })];
  return {
    agent: new Agent({ ...calling(first, slow), store }),
    graph: new StateGraph({ reducers: { log: append } })
      .addNode("first", async (_, ctx) => ({ log: [await visit("first", ctx)] }))
      .addNode("slow", async (_, ctx) => ({ log: [await visit("slow", ctx)] }))
      .addEdge(START, "first")
      .addEdge("first", "slow")
      .addEdge("slow", END)
      .compile({ store }),
    team: team({
      formation: "sequential",
      members: [
        { id: "a", ...calling(first) },
        { id: "b", ...calling(slow) },
      ],
      store,
    }),
    patient: new StateGraph({ reducers: { log: append } })
      .addNode("wait", async ({ isFollowUp }, ctx) => {
        if (isFollowUp) return { log: [await visit("followed", ctx)] };
        await ctx.sleep(1500);
        await ctx.step("slept", () => visit("slept", ctx));
        const paid = await ctx.waitFor("paid");
        await ctx.schedule(1500, { isFollowUp: true });
        return { log: [paid] };
      })
      .addEdge(START, "wait")
      .addEdge("wait", END)
      .compile({ store }),
    payment: payingAgent(store, "a worker"),
    approved: new Agent({ ...calling(visiting("first", { needsApproval: true }), slow), store }),
  };
}

export const INPUTS = { agent: "Go", graph: { log: [] }, team: "Go" };
