import * as v from "valibot";
import { expect, onTestFinished, test, vi } from "vitest";
import { compileWorkflow, parseWorkflows } from "../../core/workflows/index.js";
import { Agent, budget, memoryStore, policy, START, StateGraph, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { mcpHandler } from "../mcp/index.js";
import { byHeader, callOverMcp, cashier, clientOf, framesOf, STREAM } from "./app.fixture.js";
import { createApp } from "./index.js";

/** A shop with one of each kind of approval. `done` lists what went ahead. */
function shop(options = {}) {
  const [store, done] = [memoryStore(), []];
  const step = (_, { owner, metadata }) => void done.push({ owner, metadata });
  const refund = (more) =>
    tool({
      name: "refund",
      description: "Refund",
      input: v.object({ sum: v.number() }),
      execute: step,
      ...more,
    });
  const model = scriptedModel(({ messages }) => {
    const [{ type, text }] = messages.at(-1).parts;
    return type === "text" && /^\d+$/.test(text)
      ? { calls: [{ name: "refund", args: { sum: Number(text) } }] }
      : "Done";
  });
  const agent = new Agent({ model, store, tools: [refund({ needsApproval: true })] });
  const agents = {
    lax: new Agent({ model, store, tools: [refund()] }),
    policy: new Agent({
      model,
      store,
      tools: [refund()],
      use: [policy([{ name: "ask", request: () => "ask" }])],
    }),
    budget: new Agent({ model, store, tools: [refund()], use: [budget({ calls: 1, atLimit: "ask" })] }),
    withheld: new Agent({ model, store, use: [policy([{ name: "ask", response: () => "ask" }])] }),
  };
  const graphOf = (node, more) =>
    new StateGraph()
      .addNode("pay", node)
      .addEdge(START, "pay")
      .compile({ store, ...more });
  const { gate } = parseWorkflows("gate: { nodes: [{ id: ok, type: hitl, default_value: yes }] }");
  const workflows = {
    breakpoint: graphOf(step, { interruptBefore: ["pay"] }),
    question: graphOf(async (_, ctx) => ({ colour: await ctx.interrupt("Which colour?") })),
    gate: compileWorkflow(gate, { agent }),
  };
  const settings = { choices: () => ({ mode: ["lax"] }), agentFor: () => agents.lax };
  const { send } = clientOf({
    agent,
    agents,
    workflows,
    settings,
    mcp: mcpHandler,
    auth: byHeader,
    ...options,
  });
  const as = (user) => {
    const request = (path, body?, headers?, method?) => send(path, body, { user, ...headers }, method);
    return {
      request,
      json: async (...args) => (await request(...args)).json(),
      status: async (...args) => (await request(...args)).status,
    };
  };
  return { store, done, ana: as("ana"), bo: as("bo"), staff: as("staff") };
}

const answering = ({ interrupts }, answer) => ({ answers: { [interrupts[0].id]: answer } });
const YES = { approved: true };
const ownApprovals = ({ action, allowed }) => allowed || action === "approve";

const APPROVALS = [
  ["/agents/default/runs", "20"],
  ["/agents/policy/runs", "Hi"],
  ["/agents/budget/runs", "20"],
  ["/workflows/breakpoint/runs", {}],
  ["/workflows/gate/runs", {}],
];

test.each(APPROVALS)("what %s waits for is for staff to approve, in any spelling", async (path, input) => {
  const { ana, bo, staff, store } = shop();
  const paused = await ana.json(path, { input, thread: "t" });
  const before = await store.read("ana/t");
  for (const answer of [YES, true, "yes", null, "", { approved: "false" }])
    expect(await ana.status("/threads/t/resume", answering(paused, answer))).toBe(403);
  expect(await bo.status("/threads/t/resume?owner=ana", answering(paused, YES))).toBe(403);
  await ana.request("/threads/t/resume", {});
  await ana.request("/threads/t/cancel", {});
  expect(await store.read("ana/t")).toEqual(before);

  const { threads } = await staff.json("/waiting");
  expect(threads).toMatchObject([{ owner: "ana", thread: "t" }]);
  expect(await staff.json("/threads/t/resume?owner=ana", answering(threads[0], YES))).toMatchObject({
    status: "done",
    thread: "t",
  });
  const answers = (await store.read("ana/t")).filter(({ type }) => type === "answer");
  expect(answers.map(({ data }) => data.value)).toEqual([{ approved: true, by: "staff@shop" }]);
});

test.each(APPROVALS)(
  "one line lets an owner approve at %s, and opens no other owner's thread",
  async (path, input) => {
    const { ana, bo } = shop({ authorize: ownApprovals });
    const paused = await ana.json(path, { input, thread: "t" });
    expect(await bo.status("/threads/t/resume?owner=ana", answering(paused, YES))).toBe(403);
    expect((await ana.json("/threads/t/resume", answering(paused, YES))).status).toBe("done");
  },
);

test("an owner declines and answers questions, and is told how approving is allowed", async () => {
  const { ana, done } = shop();
  const paused = await ana.json("/threads/t/runs", { input: "20" });
  expect((await ana.json("/threads/t/resume", answering(paused, YES))).error.message).toContain(
    'allowed || action === "approve"',
  );
  expect((await ana.json("/threads/t/resume", answering(paused, { approved: false }))).status).toBe("done");

  const gate = await ana.json("/workflows/gate/runs", { input: {}, thread: "g" });
  expect((await ana.json("/threads/g/resume", answering(gate, "no"))).reason).toBe("denied");
  const asked = await ana.json("/workflows/question/runs", { input: {}, thread: "q" });
  expect((await ana.json("/threads/q/resume", answering(asked, "teal"))).state).toEqual({ colour: "teal" });
  expect(done).toEqual([]);
});

test("a no never passes a breakpoint, also from staff", async () => {
  const { ana, staff, done } = shop();
  const paused = await ana.json("/workflows/breakpoint/runs", { input: {}, thread: "t" });
  expect(await staff.status("/threads/t/resume?owner=ana", answering(paused, { approved: false }))).toBe(400);
  expect([await ana.status("/threads/t/resume", answering(paused, false)), done]).toEqual([400, []]);
});

test("other arguments need their own permission, and nobody names the approver", async () => {
  const { ana, staff, done } = shop({ authorize: ownApprovals });
  const paused = await ana.json("/threads/t/runs", { input: "20" });
  expect(await ana.status("/threads/t/resume", answering(paused, { ...YES, args: { sum: 900 } }))).toBe(403);
  expect(await ana.status("/threads/t/resume", answering(paused, { ...YES, by: "staff" }))).toBe(400);
  expect(done).toEqual([]);
  await staff.request("/threads/t/resume?owner=ana", answering(paused, { ...YES, args: { sum: 10 } }));
  expect(done).toEqual([{ owner: "ana", metadata: "note on ana" }]);
});

test("an approval does not carry over to another thread of the same name", async () => {
  const { ana, staff, done } = shop();
  await ana.request("/threads/t/runs", { input: "20" });
  const shown = [(await staff.json("/waiting")).threads[0], await staff.json("/threads/t?owner=ana")];
  await ana.request("/threads/t", undefined, {}, "DELETE");
  await ana.request("/threads/t/runs", { input: "900" });
  for (const seen of shown)
    expect(await staff.status("/threads/t/resume?owner=ana", answering(seen, YES))).toBe(409);
  expect(done).toEqual([]);
});

test("a waiting call is not got past with another agent, settings, a key or new input", async () => {
  const { ana, staff, done } = shop();
  await ana.request("/threads/t/runs", { input: "20", key: "k" });
  expect(await ana.status("/agents/lax/runs", { input: "Hi", thread: "t" })).toBe(409);
  expect(await ana.status("/agents/lax/runs", { input: " ", thread: "t", ifPaused: "decline" })).toBe(400);
  expect((await ana.json("/agents/lax/runs", { input: "20", thread: "t", key: "k" })).status).toBe("paused");
  expect(await ana.status("/threads/t/resume", { settings: { mode: "lax" } })).toBe(403);
  expect(await staff.json("/threads/t?owner=ana")).toMatchObject({ name: "default", status: "paused" });
  expect((await ana.json("/threads/t/runs", { input: "Hi", ifPaused: "decline" })).status).toBe("done");
  expect(done).toEqual([]);
});

test("the server's metadata and a withheld reply are shown to staff alone", async () => {
  const { ana, staff } = shop();
  const bodies = [await ana.request("/agents/withheld/runs", { input: "Hi", thread: "t" }, STREAM)];
  for (const path of ["", "/t", "/t/history", "/t/events"]) bodies.push(await ana.request(`/threads${path}`));
  bodies.push(
    await ana.request("/v1/chat/completions", {
      model: "withheld",
      messages: [{ role: "user", content: "Hi" }],
    }),
  );
  bodies.push(
    await ana.request("/api/chat", {
      id: "t",
      messages: [{ id: "m", role: "user", parts: [{ type: "text", text: "Hi" }] }],
    }),
  );
  for (const body of bodies)
    expect([body.status, /note on|Done/.test(await body.text())]).toEqual([200, false]);
  expect(await staff.json("/threads/t?owner=ana")).toMatchObject({
    metadata: "note on ana",
    interrupts: [{ value: { preview: "Done" } }],
  });
});

test("only staff cross owners, whatever the hook says, and they do not speak for one", async () => {
  const open = shop({ authorize: () => true });
  for (const path of ["/waiting", "/threads?owner=ana", "/threads/t/events?owner=ana"])
    expect(await open.bo.status(path)).toBe(403);
  expect(await open.bo.status("/owners/ana", undefined, {}, "DELETE")).toBe(403);
  await open.ana.request("/threads/t/runs", { input: "Hi" });
  expect(await open.bo.json("/purge", { olderThanMs: 0 })).toEqual({ deleted: 0 });

  const { ana, staff } = shop();
  await ana.request("/threads/t/runs", { input: "Hi" });
  expect((await staff.json("/threads?owner=ana")).threads).toMatchObject([{ thread: "t" }]);
  expect(
    framesOf(await (await staff.request("/threads/t/events?owner=ana")).text()).at(-1).result.thread,
  ).toBe("t");
  expect(await staff.status("/threads/t/runs?owner=ana", { input: "Hi" })).toBe(403);
  expect(await staff.status("/agents/default/runs?owner=ana", { input: "Hi" })).toBe(400);
});

test("the hook sees the interrupt, the answer and the owner, and decides new input that would decline", async () => {
  const seen = [];
  const authorize = (attempt) => seen.push(attempt) && attempt.action !== "decline" && attempt.allowed;
  const { ana, staff } = shop({ authorize });
  const paused = await ana.json("/threads/t/runs", { input: "20" });
  expect(await ana.status("/threads/t/runs", { input: "Hi", ifPaused: "decline" })).toBe(403);
  await staff.request("/threads/t/resume?owner=ana", answering(paused, YES));
  expect(seen.at(-1)).toMatchObject({
    action: "approve",
    caller: { owner: "staff" },
    owner: "ana",
    thread: "t",
    interrupt: { value: { args: { sum: 20 } } },
    answer: YES,
  });
});

test.each([() => undefined, () => "yes", () => Promise.reject(new Error("Down"))])(
  "a hook that does not say true denies on every path (%#)",
  async (refuse) => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    let authorize = () => true;
    const { ana, store } = shop({ authorize: () => authorize() });
    await ana.request("/threads/t/runs", { input: "Hi" });
    const before = [await store.list(), await store.read("ana/t")];
    authorize = refuse;
    const messages = ["user", "assistant", "user"].map((role) => ({
      id: role,
      role,
      content: "Hi",
      parts: [{ type: "text", text: "Hi" }],
    }));
    const requests = [
      ...["/threads/t", "/threads/t/history", "/threads/t/events", "/api/chat/t", "/api/chat/t/stream"].map(
        (path) => [path],
      ),
      ...["/threads/t/runs", "/agents/lax/runs"].map((path) => [path, { input: "Hi" }]),
      ...["/threads/t/resume", "/threads/t/cancel"].map((path) => [path, {}]),
      ...["/threads/t", "/owners/ana"].map((path) => [path, undefined, {}, "DELETE"]),
      ["/purge", { olderThanMs: 0 }],
      ["/api/chat", { id: "t", messages }],
      ["/v1/chat/completions", { model: "default", messages }],
    ];
    for (const request of requests) expect(await ana.status(...request), request[0]).toBe(403);
    expect((await callOverMcp(ana.request, "agent_lax", { arguments: { task: "20" } })).isError).toBe(true);
    expect([(await ana.json("/threads")).threads, await store.list(), await store.read("ana/t")]).toEqual([
      [],
      ...before,
    ]);
  },
);

test("useChat's approval is refused to an owner", async () => {
  const { ana, done } = shop();
  const { interrupts } = await ana.json("/threads/t/runs", { input: "20" });
  const parts = [
    { type: "tool-refund", state: "approval-responded", approval: { id: interrupts[0].id, approved: true } },
  ];
  expect([
    await ana.status("/api/chat", { id: "t", messages: [{ id: "m", role: "assistant", parts }] }),
    done,
  ]).toEqual([403, []]);
});

const ACCEPT = { q0: { action: "accept", content: YES } };

test("over MCP an owner is not asked for an approval, and staff give it", async () => {
  const { ana, staff, done } = shop();
  const call = (more) => callOverMcp(ana.request, "agent_default", { arguments: { task: "20" }, ...more });
  expect((await call()).content[0].text).toMatch(/^This waits for an approval in thread mcp-/);
  const [waiting] = (await staff.json("/waiting")).threads;
  expect([(await call({ requestState: waiting.thread, inputResponses: ACCEPT })).isError, done]).toEqual([
    true,
    [],
  ]);
  await staff.request(`/threads/${waiting.thread}/resume?owner=ana`, answering(waiting, YES));
  expect(done).toEqual([{ owner: "ana", metadata: "note on ana" }]);
});

test.each(["agent_default", "agent_budget", "workflow_breakpoint", "workflow_gate"])(
  "over MCP, a user who may approve can decline %s",
  async (name) => {
    const { ana } = shop({ authorize: ownApprovals });
    const outcomeOf = async (q0) => {
      const call = (more) => callOverMcp(ana.request, name, { arguments: { task: "20" }, ...more });
      const { requestState } = await call();
      await call({ requestState, inputResponses: { q0 } });
      const { status, messages = [] } = await ana.json(`/threads/${requestState.split(" ")[0]}`);
      return status === "done" && !JSON.stringify(messages).includes("declined");
    };
    expect([
      await outcomeOf({ action: "decline" }),
      await outcomeOf({ action: "accept", content: { ...YES, answer: "yes" } }),
    ]).toEqual([false, true]);
  },
);

test("a thread that was stored with no owner gets the one of its prefix", async () => {
  const { staff, store, done } = shop();
  const graph = new StateGraph()
    .addNode("pay", () => {})
    .addEdge(START, "pay")
    .compile({ store, interruptBefore: ["pay"] });
  await graph.invoke({}, { thread: "ana/t", metadata: "old" });
  await store.records.write("victor.server.targets", [["ana/t", ["workflows", "breakpoint"]]]);
  await staff.request(
    "/threads/t/resume?owner=ana",
    answering((await staff.json("/waiting")).threads[0], true),
  );
  expect(done).toEqual([{ owner: "ana", metadata: "old" }]);
});

test("a misspelt option, or a misspelt field from auth, is refused", async () => {
  const { agent } = cashier();
  expect(() => createApp({ agent, authorise: () => false })).toThrow('Did you mean "authorize"?');
  expect(() => mcpHandler({ agent, token: "t" })).toThrow("an option of createApp()");
  const reply = async (caller) => (await clientOf({ agent, auth: () => caller }).send("/threads")).text();
  expect(await reply({ owner: "a", metaData: {} })).toContain("metadata");
  expect(await reply({ owner: "a", staff: "false" })).toContain("must be one of true, false");
  expect(await reply({ owner: "a", roles: ["buyer"] })).toBe('{"threads":[]}');
});
