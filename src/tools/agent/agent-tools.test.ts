import { expect, test } from "vitest";
import { Agent, cached, denyTools, END, policy, START, StateGraph } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { toolsOn } from "../tools.fixture.js";

test("notes and tasks last from turn to turn", async () => {
  const { call } = toolsOn();
  await call("notes", { name: "__proto__", text: "The leak is in a.js" });
  expect([await call("notes", { name: "__proto__" }), await call("notes")]).toEqual([
    "The leak is in a.js",
    "The notes are: __proto__",
  ]);
  await call("tasks", { add: ["Read", "Fix"] });
  expect(await call("tasks", { add: ["More"], done: [7] })).toMatch(/no task 7/);
  expect(await call("tasks", { done: [1] })).toBe("1. [x] Read\n2. [ ] Fix");
});

test("the audit log shows a denial", async () => {
  const { call } = toolsOn({}, { use: [policy([denyTools(["shell"])])] });
  await call("shell", { command: "true" });
  expect(await call("audit_log")).toMatch(/^\d+ allow, 0 ask, 1 deny\n.*shell may not be used/i);
});

test("the reply cache is counted and cleared", async () => {
  const { call, store } = toolsOn();
  await new Agent({ model: cached(scriptedModel(["Hi"])), store }).run("Hello");
  expect(await call("reply_cache", { action: "clear" })).toBe("Cleared 1 answer.");
  expect(await call("reply_cache", { action: "count" })).toBe("The cache holds 0 answers.");
});

test("a workflow pauses and resumes with its caller", async () => {
  const ship = new StateGraph()
    .addNode("ask", async (_, ctx) => ({ answer: await ctx.interrupt("Ship?") }))
    .addEdge(START, "ask")
    .addEdge("ask", END)
    .compile();
  expect(
    await toolsOn({}, { workflows: { ship } }).approve("run_workflow", { name: "ship", input: { n: 1 } }),
  ).toBe('{"n":1,"answer":{"approved":true}}');
});
