import { expect, test } from "vitest";
import { memory, openIndex } from "../embeddings.js";
import * as victor from "../index.js";
import { recordFetch, scriptedModel } from "../testing/index.js";
import { call, counted, resultsIn } from "./agent/agent.fixture.js";
import { completion, evaluate } from "./evaluation/index.js";
import { team } from "./teams/index.js";
import { compileWorkflow, Scheduler } from "./workflows/index.js";
import { workflowOf } from "./workflows/workflow.fixture.js";

const { Agent, policy, START, StateGraph, tool } = victor;
const model = scriptedModel(() => "Hi");
const agent = new Agent({ model });
const builder = () => new StateGraph().addNode("a", () => {}).addEdge(START, "a");
const toolWith = (more) => tool({ name: "pay", description: "Pays", execute() {}, ...more });
const workflow = workflowOf(["id: a, type: passthrough"]);
const index = await openIndex({ embedder: "none" });

test.each([
  ['"needsApproval"', () => toolWith({ needs_approval: true })],
  ['"needsApproval"', () => toolWith({ requireApproval: true })],
  ['"localOnly"', () => toolWith({ localonly: true })],
  ['"needsApproval"', () => new Agent({ model, tools: [{ ...toolWith(), needApproval: true }] })],
  ['"needsApproval"', () => victor.agentTool(agent, { name: "a", description: "A", needsAproval: true })],
  ['"maxSteps"', () => new Agent({ model, max_steps: 3 })],
  ["option of each run", () => new Agent({ model, localOnly: true })],
  ["option of each tool", () => new Agent({ model, needsApproval: true })],
  ['goes in "use"', () => new Agent({ model, middleware: [] })],
  ["must be middleware", () => new Agent({ model, use: [victor.fitContext] })],
  ["must be middleware", () => new Agent({ model, use: [[]] })],
  ['"evaluate"', () => new Agent({ model, use: [{ plan() {}, evalute() {} }] })],
  ['no hook "beforeTool"', () => new Agent({ model, use: [{ beforeTool() {} }] })],
  ['"inherit"', () => new Agent({ model, use: [{ plan() {}, inherits: true }] })],
  ["option of new Agent()", () => agent.run("Hi", { maxSteps: 1 })],
  ['"localOnly"', () => agent.run("Hi", { local_only: true })],
  ["as an object", () => agent.run("Hi", "t1")],
  ['"queue"', () => agent.run("Hi", { ifBusy: "wait" })],
  ["with new input", () => agent.resume("t", {}, { localOnly: true })],
  ['"timeoutMs"', () => new StateGraph().addNode("a", () => {}, { timeout: 5 })],
  ['"interruptBefore"', () => builder().compile({ interrupt_before: ["a"] })],
  [
    "option of compile()",
    () =>
      builder()
        .compile()
        .invoke({}, { interruptBefore: ["a"] }),
  ],
  ['"cost"', () => victor.budget({ calls: 5, costs: 1 })],
  ["key is undefined", () => victor.budget({ calls: 5, key: undefined })],
  ['"onAsk"', () => policy([], { onask() {} })],
  ['"toolResult"', () => policy([{ name: "mine", request() {}, toolResults() {} }])],
  ['"readOnly"', () => victor.pathRules({ readonly: ["a"] })],
  ['"deny"', () => victor.commandRules({ denied: ["rm"] })],
  ['"ask"', () => victor.commandRules({ otherwise: "confirm" })],
  ['"perTool"', () => victor.limitCalls({ total: 1, perTools: {} })],
  ['"network"', () => victor.denyTools([{ effect: "net" }])],
  ['"decision"', () => victor.blockPattern("a", { decison: "ask" })],
  ['"tenant"', () => victor.cached(model, { tennant: "a" })],
  ['"restMs"', () => victor.route([model], { restMS: 5 })],
  ['"window"', () => victor.fitContext({ windows: 4096 })],
  ['"scope"', () => memory({ index, scopes: "a" })],
  ['"filter"', () => index.search({ text: "a", filters: { user: "a" } })],
  ['"budget"', () => team({ formation: "sequential", model, members: [{ id: "a" }], budgets: {} })],
  ['"maxToolCalls"', () => team({ formation: "sequential", model, members: [{ id: "a", maxToolCall: 1 }] })],
  ['"sandbox"', () => compileWorkflow(workflow, { sandBox() {} })],
  ['"localOnly"', () => agent.runWorkflow(workflow, {}, { localonly: true })],
  [
    '"max_active_runs"',
    () => new Scheduler({ store: agent.store, schedules: [{ id: "a", maxActiveRuns: 1 }] }),
  ],
  ['"maxRetries"', () => completion([], { retries: 1 })],
  ['"baseline"', () => evaluate({ baseLine: {} })],
  ['"secrets"', () => recordFetch({ secret: ["a"] })],
  ['"olderThanMs"', () => victor.purgeThreads(agent.store, { olderThan: 5 })],
])("a wrong option is refused, and the message has %s (%#)", async (named, attempt) => {
  await expect((async () => attempt())()).rejects.toMatchObject({
    code: "invalid_argument",
    message: expect.stringContaining(named),
  });
  expect(model.requests).toEqual([]);
});

test("middleware and tools may have members of their own", () => {
  class Counter {
    count = 0;
    mode = "quiet";
    plan() {}
    reset() {}
  }
  const tools = [{ ...toolWith(), client: {}, category: "money" }];
  expect(new Agent({ model, tools, use: [new Counter(), { plan() {}, report() {} }] }).tools).toEqual(tools);
});

test.each([{ decison: "deny" }, { allowed: false }, { text: "clean" }])(
  "a rule that answers %j denies",
  async (ruling) => {
    const [pay, script] = [counted({ name: "pay" }), scriptedModel([call("pay"), "Done."])];
    await new Agent({
      model: script,
      tools: [pay],
      use: [policy([{ name: "mine", toolCall: () => ruling }])],
    }).run("Go");
    expect([pay.runs, ...resultsIn(script.requests[1])]).toEqual([
      0,
      expect.stringContaining(Object.keys(ruling)[0]),
    ]);
  },
);

test("an approval with a misspelt key is refused, and stays open", async () => {
  const pay = counted({ name: "pay", needsApproval: true });
  const payer = new Agent({ model: scriptedModel([call("pay"), "Done."]), tools: [pay] });
  const { thread, interrupts } = await payer.run("Go");
  await expect(
    payer.resume(thread, { [interrupts[0].id]: { approved: true, arguments: {} } }),
  ).rejects.toThrow('"args"');
  expect([pay.runs, (await payer.state(thread)).status]).toEqual([0, "paused"]);
});
