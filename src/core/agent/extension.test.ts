// A policy that a user could write: it imports only the package's entry points.
import { describe, expect, test } from "vitest";
import {
  Agent,
  agentTool,
  auditTrail,
  exportThread,
  importThread,
  memoryStore,
  policy,
  redact,
  tool,
} from "../../index.js";
import { journalOf, recordVerdict, resultText, review, textOf } from "../../middleware.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted, gate, resultsIn } from "./agent.fixture.js";

const own = {
  inherit: true,
  innermost: true,
  input(parts) {
    const text = textOf(parts);
    if (text.includes("bomb")) return { policy: "own", decision: "deny", reason: "Weapons." };
    if (text.includes("legal")) return { policy: "own", decision: "ask", reason: "Legal." };
    return { parts: [{ type: "text", text: text.replace(/\d{4}/g, "****") }] };
  },
  async tool(call, turn, next) {
    const subject = { policy: "own", tool: call.tool.name, callId: call.id };
    const reviewed = await review(turn, { ...subject, stage: "toolResult" }, async () => {
      recordVerdict(turn, { ...subject, stage: "toolCall", decision: "allow" });
      const value = await next(call);
      const preview = resultText(value.output);
      return { value, preview, decision: preview.includes("salary") ? "ask" : "allow" };
    });
    return reviewed.passed ? reviewed.value : { output: "Withheld.", isError: true };
  },
};
const agentWith = (script, more = {}) => new Agent({ model: scriptedModel(script), use: [own], ...more });

describe("an input hook", () => {
  test("redacts and denies before anything is stored", async () => {
    const agent = agentWith(["Noted."]);
    expect(await agent.run("A bomb", { thread: "t" })).toMatchObject({ status: "stopped", reason: "denied" });
    await agent.run("My PIN is 4242", { thread: "t" });
    expect(await exportThread(agent.store, "t")).not.toMatch(/bomb|is 4242/);
    expect(textOf((await agent.state("t")).messages[0].parts)).toBe("My PIN is ****");
    expect(await auditTrail(agent.store, "t")).toMatchObject([
      { decision: "deny", findings: [{ reason: "Weapons." }] },
    ]);
  });

  test.each([true, false])("asks a person, who approves: %s", async (approved) => {
    const agent = agentWith(["Advice."]);
    const { interrupts } = await agent.run("A legal matter", { thread: "t" });
    expect(interrupts).toMatchObject([
      { kind: "policy", value: { reason: "Legal.", preview: "A legal matter" } },
    ]);
    const { status } = await agent.resume("t", { [interrupts[0].id]: { approved } });
    expect(status).toBe(approved ? "done" : "stopped");
    expect((await exportThread(agent.store, "t")).includes("legal matter")).toBe(approved);
  });

  test.each([
    false,
    "deny",
    { decision: "block" },
    { deny: true },
    { reason: "No." },
    { parts: [] },
    { parts: "x" },
  ])("that returns %j fails the run, and nothing is stored", async (said) => {
    const agent = agentWith(["Hi."], { use: [{ input: () => said }] });
    await expect(agent.run("Hi", { thread: "t" })).rejects.toMatchObject({ code: "invalid_argument" });
    expect(await agent.store.read("t")).toEqual([]);
  });
});

test.each([true, false])(
  "a subagent's result is held for a person, and its call runs once (%s)",
  async (approved) => {
    const look = counted({ name: "look", execute: () => "salary: 90" });
    const clerk = new Agent({ model: scriptedModel([call("look"), "Looked."]), tools: [look] });
    const tools = [agentTool(clerk, { name: "clerk", description: "" })];
    const agent = agentWith([call("clerk", { task: "Look" }), "Done."], { tools });
    const { interrupts } = await agent.run("Go", { thread: "t" });
    expect(interrupts[0].value.preview).toBe("salary: 90");

    await agent.resume("t", { [interrupts[0].id]: { approved } });
    expect([look.runs, resultsIn(clerk.options.model.requests[1])]).toEqual([
      1,
      [approved ? "salary: 90" : "Withheld."],
    ]);
    expect((await exportThread(agent.store, "t")).includes("salary")).toBe(approved);
  },
);

test("a verdict that allows is an event too", async () => {
  const use = [policy([{ name: "all", request() {}, toolResult() {}, response() {} }])];
  const agent = agentWith([call("look"), "Done."], { tools: [counted({ name: "look" })], use });
  const verdicts = (await collect(agent.stream("Go", { thread: "t" }))).filter(
    ({ type }) => type === "verdict",
  );
  expect(verdicts.map(({ stage }) => stage)).toEqual([
    "request",
    "response",
    "toolCall",
    "toolResult",
    "response",
  ]);
  expect(await auditTrail(agent.store, "t")).toHaveLength(verdicts.length);
});

describe("steering under a policy", () => {
  async function steered(text, use) {
    const [started, goOn] = [gate(), gate()];
    const wait = counted({ name: "wait", execute: () => started.open() ?? goOn });
    const agent = agentWith([call("wait"), "One.", "Two."], { tools: [wait], use });
    const first = agent.run("Go", { thread: "t" });
    await started;
    const second = agent.run(text, { thread: "t", ifBusy: "steer" });
    goOn.open();
    return { agent, results: await Promise.all([first, second]) };
  }

  test("joins the running turn, as the rules have left it", async () => {
    const { agent } = await steered("Use key-123", [policy([redact([/key-\d+/], { replacement: "KEY" })])]);
    const { turns, messages } = await agent.state("t");
    expect([turns, textOf(messages.at(-2).parts)]).toEqual([1, "Use KEY"]);
    expect(await exportThread(agent.store, "t")).not.toContain("key-123");
  });

  test.each([
    ["A bomb", "stopped"],
    ["A legal matter", "paused"],
  ])("%s is judged once, and gets a turn of its own", async (text, status) => {
    const seen = [];
    const { results } = await steered(text, [{ input: (parts) => void seen.push(textOf(parts)) }, own]);
    expect(results).toMatchObject([{ status: "done", text: "One." }, { status }]);
    expect(seen).toEqual(["Go", text]);
  });
});

test("middleware keeps entries of its own, which survive an export, and can write none of the engine's", async () => {
  const note = tool({
    name: "note",
    description: "",
    execute(_, ctx) {
      journalOf(ctx).write("custom.note", { n: 1 });
      journalOf(ctx).write("answer", { id: "x", value: true });
    },
  });
  const agent = agentWith([call("note"), "Done."], { tools: [note], use: [] });
  await agent.run("Go", { thread: "t" });
  expect(resultsIn(await agent.state("t"))[0]).toContain('must begin with "custom."');

  const store = memoryStore();
  await importThread(store, await exportThread(agent.store, "t"));
  expect((await store.read("t")).filter(({ type }) => type === "custom.note")).toMatchObject([
    { data: { n: 1 } },
  ]);
  expect((await agentWith(["Again."], { store }).run("More", { thread: "t" })).text).toBe("Again.");
});

test("a changed system prompt reaches an old thread at its next turn, and not in the middle of one", async () => {
  let version = 1;
  const tools = [counted({ name: "pay", needsApproval: true })];
  const agent = agentWith([call("pay"), "Paid.", "Same.", "New."], {
    tools,
    use: [],
    system: () => `v${version}`,
  });
  const resets = async (stream) => (await collect(stream)).filter(({ type }) => type === "prefix_reset");
  const [{ id }] = (await agent.run("Pay", { thread: "t" })).interrupts;
  version = 2;
  expect(await resets(agent.resumeStream("t", { [id]: { approved: true } }))).toEqual([]);
  version = 1;
  expect(await resets(agent.stream("Next", { thread: "t" }))).toEqual([]);
  version = 2;
  expect(await resets(agent.stream("Last", { thread: "t" }))).toMatchObject([{ cause: "system" }]);
  expect(agent.options.model.requests.map(({ system }) => system)).toEqual(["v1", "v1", "v1", "v2"]);
});
