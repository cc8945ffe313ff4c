import { expect, test } from "vitest";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted, resultsIn } from "../agent/agent.fixture.js";
import { Agent } from "../agent/agent.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { textOf } from "../ports/message.js";
import { compileWorkflow } from "./index.js";
import { answer, failure, set, workflowOf } from "./workflow.fixture.js";

test("one error lists all that is missing", () => {
  const workflow = workflowOf([
    "id: a, goal: x, tools: [grep], sandbox_dir: out",
    "id: b, type: compute, handler: lint, execution_target: docker",
    set("c", "x = score(1)"),
    set("d", "tidy"),
    "id: e, type: team, goal: x, members: [{ id: m, model: big }]",
  ]);
  expect(() => compileWorkflow(workflow)).toThrow(
    /an agent, for a, e.*sandbox.*"grep".*"lint".*docker.*"score".*"tidy".*"big"/s,
  );
});

test("branch keys mean what their author meant", async () => {
  const branchOf = async (branches, x) => {
    const fork = `id: c, type: condition, condition: x, branches: { ${branches} }`;
    const graph = compileWorkflow(workflowOf([fork, set("a", "went = 'a'"), set("b", "went = 'b'")]));
    return (await graph.invoke({ x })).state.went;
  };
  for (const branches of ["yes: a, no: b", "true: a, false: b", "'True': a, default: b"]) {
    for (const x of [true, 3, "yes"]) expect(await branchOf(branches, x)).toBe("a");
    for (const x of [false, [], "no"]) expect(await branchOf(branches, x)).toBe("b");
  }
  expect(await branchOf("Skip: a, 2: b", 2)).toBe("b");
  expect(await failure(branchOf("Skip: a, 2: b", "other"))).toMatch(/no branch for "other"/);
  expect(await branchOf("yes: a", false)).toBe(undefined);
  expect(await failure(branchOf("yes: a, no: b", undefined))).toMatch(/neither a function nor a key/);
});

test("runWorkflow uses the agent's model, tools and store, within the node's limits", async () => {
  const [read, write] = [counted({ name: "read" }), counted({ name: "write" })];
  const model = scriptedModel([call("read"), call("write"), call("read"), "Found it"]);
  const agent = new Agent({ model, tools: [read, write], store: await newStore() });
  const workflow = workflowOf([
    `id: a, role: analyst, goal: "{t} {{ m.k }} {unset}{% if t %}!{% else %}?{% endif %}", allowed_tools: [read], tool_budget: 1, input_mapping: { extra: m }, llm_config: { temperature: 0.1 }`,
  ]);
  const { state } = await agent.runWorkflow(workflow, { t: "{m}", m: { k: 1 } }, { thread: "w1" });
  expect(state.a).toBe("Found it");
  expect([read.runs, write.runs]).toEqual([1, 0]);
  expect(textOf(model.requests[0].messages[0].parts)).toBe(
    'Your role: analyst.\n\n{m} 1 {unset}!\n\nextra:\n{"k":1}',
  );
  expect(model.requests[0].temperature).toBe(0.1);
  expect(resultsIn(model.requests[3])[2]).toMatch(/tool calls are used/);
  expect((await agent.store.list())[0].thread).toBe("w1");
});

test("a compute node's tool call is approved, seen by middleware and held to its constraints", async () => {
  const shell = counted({ name: "shell", effects: ["exec"], needsApproval: true, execute: (args) => args });
  const node =
    "id: a, type: compute, tools: [shell], inputs: { n: $ctx.n, path: $state.dir/x, gone: $ctx.gone }";
  const graph = compileWorkflow(workflowOf([node]), { tools: [shell], store: await newStore() });
  const paused = await graph.invoke({ n: 1, dir: "d" });
  expect(shell.runs).toBe(0);
  const events = await collect(
    graph.resumeStream(paused.thread, { [paused.interrupts[0].id]: { approved: true } }),
  );
  expect(events.at(-1).result.state.a).toEqual({ n: 1, path: "d/x" });
  expect(events.map(({ type }) => type)).not.toContain("content");

  const deny = { tool: async () => ({ output: "Not allowed", isError: true }) };
  const agent = new Agent({ model: scriptedModel([]), tools: [shell], use: [deny] });
  const run = (input) => failure(agent.runWorkflow(workflowOf([node]), input));
  expect(await run({ dir: "d" })).toMatch(/tool_failed.*Not allowed/);
  expect(await run({})).toMatch(/needs \$state.dir, which is not set/);
  for (const constraints of ["[network]", "{ write_allowed: no }", "{ allowed_tools: [] }"]) {
    expect(() => compileWorkflow(workflowOf([`${node}, constraints: ${constraints}`]), { agent })).toThrow(
      /forbids/,
    );
  }
  expect(shell.runs).toBe(1);
});

test("a human step asks until the answer fits, and a rejection stops the run", async () => {
  const graph = compileWorkflow(
    workflowOf([
      "id: ok, type: hitl, prompt: 'Ship {v}?', context_keys: [v]",
      "id: how, type: hitl, choices: [Fast, Slow]",
      "id: c, type: condition, condition: speed, branches: { Fast: f, Slow: __end__ }",
      set("f", "fast = true"),
    ]),
  );
  let result = await graph.invoke({ v: 2 });
  expect(result.interrupts[0].value).toMatchObject({ prompt: "Ship 2?", context: { v: 2 } });
  result = await answer(graph, await answer(graph, result, "yes"), "sideways");
  expect(result.interrupts[0].value.problem).toMatch(/Fast, Slow/);
  expect((await answer(graph, result, "fast")).state).toEqual({ v: 2, ok: true, speed: "Fast", fast: true });
  const rejected = await answer(graph, await graph.invoke({}), { approved: false });
  expect([rejected.reason, (await graph.resume(rejected.thread)).reason]).toEqual(["denied", "denied"]);
});

test("arguments, iterations and time are held to", async () => {
  const run = (nodes, settings, bindings) =>
    compileWorkflow(workflowOf(nodes, settings), bindings).invoke({});
  const args = (more) => `metadata: { arguments: [{ name: n, ${more} }] }`;
  expect((await run([set("a", "n += 1")], args("default: 4"))).state.n).toBe(5);
  expect(await failure(run([set("a", "n += 1")], args("required: yes")))).toMatch(/needs the input "n"/);
  expect(await failure(run([set("a", "n += 1", "next: a")], "max_iterations: 3"))).toMatch(
    /max_iterations of 3/,
  );
  const slow = () => new Promise((resolve) => setTimeout(resolve, 30));
  const handlers = { slow };
  expect(await failure(run(["id: slow, type: handler, next: slow"], "timeout: 0.01", { handlers }))).toMatch(
    /workflow_limit.*timeout/,
  );
  expect(await failure(run(["id: slow, type: handler, timeout: 0.001"], "", { handlers }))).toMatch(
    /^timeout/,
  );
});

test("a loop with parallel nodes ends the same after a crash at any commit", async () => {
  const workflow = workflowOf(
    [
      "id: p, type: parallel, parallel_nodes: [a, b], next: c",
      "id: b, type: handler, inputs: { n: $ctx.n }",
      set("a", "n += 1; _own = 1"),
      "id: c, type: condition, condition: n < 2, branches: { true: p, false: t }",
      "id: t, type: team, goal: 'Got {n}', members: [{ id: m }], output_key: report",
    ],
    "max_iterations: 2",
  );
  const agent = new Agent({ model: scriptedModel(({ messages }) => messages[0].parts[0].text.slice(-5)) });
  const bindings = { handlers: { b: ({ inputs }) => ({ last: `b${inputs.n}` }) }, agent };
  const start = (store) =>
    compileWorkflow(workflow, { ...bindings, store }).invoke(
      { n: 0 },
      { thread: "t", key: "k", takeover: true },
    );
  for (let at = 1, crashed = true; crashed; at++) {
    const store = await newStore();
    crashed = await start(dying(store, at, "after")).then(
      () => false,
      () => true,
    );
    expect((await start(store)).state).toEqual({
      n: 2,
      last: "b1",
      b: { last: "b1" },
      report: { success: true, final_output: "Got 2", failed: [] },
    });
  }
});

test.each([
  ["yes, no", "no", "", "stopped"],
  ["approve, reject", "Reject", "", "stopped"],
  ["approve, reject", "approve", "", "done"],
  ["yes, no", "no", "hitl_type: choice", "done"],
  ["approve, reject", "reject", "output: verdict", "done"],
])("of %s, choosing %s (%s) leaves the run %s", async (choices, chosen, more, status) => {
  const gate = `id: gate, type: hitl, choices: [${choices}], ${more}`;
  const graph = compileWorkflow(workflowOf([gate, set("publish", "seen = str(verdict)")]));
  expect((await answer(graph, await graph.invoke({}), chosen)).status).toBe(status);
});

test("an agent's answer is tested as it was meant", async () => {
  const holds = async (condition, said) => {
    const fork = `id: c, type: condition, condition: "${condition}", branches: { true: t, false: __end__ }`;
    const graph = compileWorkflow(workflowOf([fork, set("t", "went = true")]));
    return !!(await graph.invoke({ said })).state.went;
  };
  for (const said of ["No.", "**No**", "no!\n"]) expect(await holds("said", said)).toBe(false);
  for (const condition of ["said > 7", "said == 9", "-7 % 3 == 2", "round(2.5) + round(3.5) == 6"])
    expect(await holds(condition, "9\n"), condition).toBe(true);
});

test("a price and a hyphenated id are filled in", async () => {
  const prompt = ["Refund $", "{amount} for {the-order}"].join("");
  const graph = compileWorkflow(workflowOf([`id: ask, type: hitl, prompt: "${prompt}"`]));
  const { interrupts } = await graph.invoke({ amount: 5, "the-order": "tea" });
  expect(interrupts[0].value.prompt).toBe("Refund $5 for tea");
});

test("a choice, branch or prompt that looks like a number is the text that was typed", async () => {
  const graph = compileWorkflow(
    workflowOf([
      "id: pick, type: hitl, prompt: 007, choices: [3.1, 3.10, 4.0], default_value: 3.10",
      "id: c, type: condition, condition: version, branches: { 3.1: old, 3.10: new, 4.0: __end__ }",
      set("old", "took = 'old'"),
      set("new", "took = 'new'"),
    ]),
  );
  const asked = await graph.invoke({});
  expect(asked.interrupts[0].value).toMatchObject({ prompt: "007", choices: ["3.1", "3.10", "4.0"] });
  for (const [given, state] of [
    ["3.1", { version: "3.1", took: "old" }],
    ["3.10", { version: "3.10", took: "new" }],
    [null, { version: "3.10", took: "new" }],
    [4, { version: "4.0" }],
  ])
    expect((await answer(graph, await graph.invoke({}), given)).state).toEqual(state);
});

test("a number takes the branch of its value, however that is spelt, and stays a number as a default", async () => {
  const graph = compileWorkflow(
    workflowOf([
      "id: price, type: hitl, hitl_type: input, default_value: 1.50",
      "id: c, type: condition, condition: price, branches: { 1.50: t, default: __end__ }",
      set("t", "went = true"),
    ]),
  );
  expect((await answer(graph, await graph.invoke({}), null)).state).toEqual({ price: 1.5, went: true });
});
