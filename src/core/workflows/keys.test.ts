// Each key of a workflow is acted on.
import { afterEach, expect, test, vi } from "vitest";
import { scriptedModel } from "../../testing/index.js";
import { collect } from "../agent/agent.fixture.js";
import { Agent } from "../agent/agent.js";
import { textOf } from "../ports/message.js";
import { compileWorkflow, parseWorkflows } from "./index.js";
import { answer, failure, fileOf, set, workflowOf } from "./workflow.fixture.js";

afterEach(() => void vi.useRealTimers());

const stateOf = async (nodes, input = {}, bindings = {}, settings = "") =>
  (await compileWorkflow(workflowOf(nodes, settings), bindings).invoke(input)).state;
const together = (strategy) => `id: p, type: parallel, parallel_nodes: [a, b], join_strategy: ${strategy}`;
const fails = () => {
  throw new Error("Down");
};

test("an empty next ends the branch", async () => {
  const fork = "id: c, type: condition, condition: go, branches: { true: a, false: __end__ }";
  expect(() => workflowOf([fork, set("a", "x = 1", "next: []"), set("wipe", "x = 0")])).toThrow(
    /Nothing leads to "wipe"/,
  );
});

test("parallel nodes that write one key conflict, unless each only adds to it and they may merge", async () => {
  const adders = [
    set("a", "found.append(1); by = merge(by, {'a': 1})"),
    set("b", "found.append(2); by = merge(by, {'b': 2})"),
  ];
  const input = { found: [0], by: {} };
  expect(await failure(stateOf([together("all"), ...adders], input))).toMatch(
    /^write_conflict: "a" and "b" both wrote "found"/,
  );
  expect(await stateOf([together("merge"), ...adders], input)).toEqual({
    found: [0, 1, 2],
    by: { a: 1, b: 2 },
  });
  const counters = [set("a", "n += 1"), set("b", "n += 1")];
  expect(await failure(stateOf([together("merge"), ...counters], { n: 0 }))).toMatch(/^write_conflict/);
});

test("any goes on with those that worked, and first stops the others", async () => {
  const nodes = ["id: a, type: handler", "id: b, type: handler"];
  const run = (strategy, a, b) => stateOf([together(strategy), ...nodes], {}, { handlers: { a, b } });
  expect(await run("any", fails, () => 2)).toEqual({ b: 2 });
  expect(await failure(run("any", fails, fails))).toMatch(/Down/);
  expect(await failure(run("all", fails, () => 2))).toMatch(/Down/);
  const waits = (_, { signal }) =>
    new Promise((resolve) => signal.addEventListener("abort", () => resolve(1)));
  expect(await run("first", waits, () => 2)).toEqual({ b: 2 });
});

test.each([
  ["abort", true, { status: "stopped", reason: "timeout" }],
  ["retry", true, { status: "paused" }],
  ["continue, default_value: false", true, { status: "done", state: { ok: false, seen: false } }],
  ["abort", false, { status: "stopped", reason: "denied" }],
])("with the fallback %s, the late answer %s is not taken for a yes", async (fallback, given, outcome) => {
  vi.useFakeTimers({ toFake: ["Date"], now: 0 });
  const graph = compileWorkflow(
    workflowOf([`id: ok, type: hitl, timeout: 60, fallback: ${fallback}`, set("next", "seen = ok")]),
  );
  const [early, late] = [await graph.invoke({}), await graph.invoke({})];
  expect(late.interrupts[0].value.expiresAt).toBe("1970-01-01T00:01:00.000Z");
  expect((await answer(graph, early, true)).state.seen).toBe(true);
  vi.setSystemTime(61_000);
  expect(await answer(graph, late, given)).toMatchObject(outcome);
});

test("a rejection that nothing reads stops the run, whatever the fallback", async () => {
  const graph = compileWorkflow(
    workflowOf(["id: ok, type: hitl, fallback: continue", set("ship", "shipped = true")]),
  );
  expect(await answer(graph, await graph.invoke({}), false)).toMatchObject({ reason: "denied", state: {} });
});

test("a worded answer takes no branch", async () => {
  const nodes = [
    "id: c, type: condition, condition: safe, branches: { true: t, false: __end__ }",
    set("t", "went = true"),
  ];
  expect(await failure(stateOf(nodes, { safe: "No, it is not safe" }))).toMatch(
    /no branch for "No, it is not safe"/,
  );
});

test("arguments have their types, and may come from a variable", async () => {
  const settings =
    "metadata: { arguments: [{ name: n, type: int, env_var: COUNT }, { name: dry, type: bool, default: true }] }";
  const graph = compileWorkflow(
    parseWorkflows(fileOf([set("a", "n += 1")], settings), { env: { COUNT: "7" } }).w,
  );
  expect((await graph.invoke({})).state).toEqual({ n: 8, dry: true });
  expect((await graph.invoke({ n: "2", dry: "false" })).state).toEqual({ n: 3, dry: false });
  expect(await failure(graph.invoke({ n: 2.5 }))).toMatch(/"n" as int, not 2.5/);
});

test("merge_mode says what becomes of a value under the team's key", async () => {
  const agent = new Agent({ model: scriptedModel(() => "Done") });
  const run = async (mode) =>
    (
      await stateOf(
        [`id: t, type: team, goal: Go, members: [{ id: m }], merge_mode: ${mode}`],
        { t: { mine: 1 } },
        { agent },
      )
    ).t;
  const report = { success: true, final_output: "Done", failed: [] };
  expect(await run("team_wins")).toEqual(report);
  expect(await run("graph_wins")).toEqual({ mine: 1 });
  expect(await run("merge")).toEqual({ mine: 1, ...report });
  expect(await failure(run("error"))).toMatch(/^write_conflict/);
  expect(() =>
    workflowOf(["id: t, type: team, goal: Go, members: [{ id: m }], merge_strategy: custom"]),
  ).toThrow(/merge_strategy/);
});

test("error_handling retries a node, reports it and goes on", async () => {
  const a = vi.fn(fails);
  const settings =
    "error_handling: { retry_policy: { max_retries: 2, initial_delay: 0.001 }, on_failure: [log_error, continue_to_next] }";
  const graph = compileWorkflow(workflowOf(["id: a, type: handler", set("b", "after = true")], settings), {
    handlers: { a },
  });
  const events = await collect(graph.stream({}));
  expect(a).toHaveBeenCalledTimes(3);
  expect(events.at(-1).result.state).toEqual({
    a: { success: false, error: expect.stringContaining("Down") },
    after: true,
  });
  expect(JSON.stringify(events)).toContain('"failed":"a"');
});

test("a handler is given the workflow's settings", async () => {
  const handlers = { a: ({ settings }) => settings.services.db };
  expect(await stateOf(["id: a, type: handler"], {}, { handlers }, "services: { db: main }")).toEqual({
    a: "main",
  });
});

test("an agent node takes its instructions and its model, and refuses settings that no model would get", async () => {
  const [agent, fast] = [new Agent({ model: scriptedModel([]) }), scriptedModel(["Quick"])];
  const node =
    "id: a, goal: Sum up $ctx.topic, instructions: Be brief, llm_config: { model_hint: fast, top_p: 0.5 }";
  expect((await stateOf([node], { topic: "tea" }, { agent, models: { fast } })).a).toBe("Quick");
  expect(textOf(fast.requests[0].messages[0].parts)).toBe("Sum up tea\n\nBe brief");
  expect(fast.requests[0].topP).toBe(0.5);
  expect(() =>
    compileWorkflow(workflowOf(["id: a, goal: x, llm_config: { stop_sequences: [END] }"]), { agent }),
  ).toThrow(/stop_sequences/);
});

test.each([
  ["go, cancel", "cancel", "stopped"],
  ["Freigeben, Ablehnen", "Ablehnen", "stopped"],
  ["Freigeben, Ablehnen", "Freigeben", "done"],
  ["Rejected, Approved", "Rejected", "stopped"],
  ["Rejected, Approved", "Approved", "done"],
])(
  "at a gate of %s whose answer a later condition ignores, %s leaves the run %s",
  async (choices, given, status) => {
    const fork = "id: c, type: condition, condition: amount > 5, branches: { true: pay }";
    const graph = compileWorkflow(
      workflowOf([
        `id: gate, type: hitl, hitl_type: approval, choices: [${choices}]`,
        fork,
        set("pay", "paid = true"),
      ]),
    );
    expect((await answer(graph, await graph.invoke({ amount: 9 }), given)).status).toBe(status);
  },
);

test("a text's default stays as typed, and a misspelt input is refused", async () => {
  const settings =
    "metadata: { arguments: [{ name: version, type: str, default: 1.10 }, { name: dry_run, default: false }] }";
  const run = (input) => stateOf(["id: a, type: passthrough"], input, {}, settings);
  expect((await run({})).version).toBe("1.10");
  expect(await failure(run({ dryrun: true }))).toMatch(/"dry_run", and has "dryrun"/);
});
