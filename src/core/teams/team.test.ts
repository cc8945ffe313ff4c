import { expect, test } from "vitest";
import { scriptedModel } from "../../testing/index.js";
import { Agent } from "../agent/agent.js";
import { tool } from "../agent/tool.js";
import { END, START } from "../graph/definition.js";
import { StateGraph } from "../graph/state-graph.js";
import { newStore } from "../journal/store.fixture.js";
import { policy } from "../policy/policy.js";
import { denyTools } from "../policy/rules/tools.js";
import { reflectionTeam, reviewTeam, team, teamNode } from "./index.js";
import { cast, DOWN, divide, membersOf, vote } from "./team.fixture.js";

const of = (formation, words, lines, options = {}) =>
  team({ formation, members: membersOf(words), model: cast(lines, "work"), ...options });
const run = (...args) => of(...args).run("Add up the refunds");

function counter() {
  const work = tool({ name: "work", description: "", execute: () => ++work.calls });
  work.calls = 0;
  return work;
}

async function eventsOf(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

test("a team that could not work is refused when it is built", () => {
  const refused = (...args) => expect(() => of(args[0], args[1], {}, args[2]));
  refused("swarm", "a").toThrow(/is no formation/);
  refused("parallel", "a A").toThrow(/Two members have the id "A"/);
  refused("hierarchical", "a b").toThrow(/needs a member whose team role is supervisor/);
  refused("parallel", "a k:critic").toThrow(/"k" would never work/);
  refused("debate", "a j:judge").toThrow(/at least 2 working members/);
  refused("dynamic_router", "a", { routes: { refund: "z" } }).toThrow(/The route "refund" names "z"/);
  refused("handoff", "a b", { start: "z" }).toThrow(/start names "z"/);
  refused("parallel", "a", { retries: 4 }).toThrow(/at most 3/);
  refused("adaptive", "a b", { cycle: ["reflection"] }).toThrow(/A cycle lists/);
  refused("multi_level_hierarchy", "s:supervisor a b c d e f g").toThrow(/"g" is below level 3/);
  const circle = [
    { id: "s", teamRole: "supervisor" },
    { id: "a", reportsTo: "b" },
    { id: "b", reportsTo: "a" },
  ];
  refused("multi_level_hierarchy", "", { members: circle }).toThrow(/goes in a circle/);
  const nest = (depth) =>
    team({ formation: "pipeline", members: [{ id: "a", team: depth > 1 ? nest(depth - 1) : undefined }] });
  expect(() => nest(6)).toThrow(/nested over 5 deep/);
  expect(() => nest(5).stream("Task")).toThrow(/"a" has no model/);
});

test("each way of not deciding says so", async () => {
  const split = { a: vote("4"), b: vote("5"), c: vote("5") };
  expect(await run("consensus", "a b", split)).toMatchObject({
    status: "stopped",
    reason: "tie",
    agreed: false,
    problem: "Too few agree: a, against b.",
  });
  expect(await run("consensus", "a b c", split)).toMatchObject({
    reason: "no_consensus",
    usage: { outputTokens: 9 },
  });
  expect(await run("ensemble", "a b", split)).toMatchObject({ reason: "tie" });
  expect(await run("ensemble", "a b c d", { ...split, d: vote("6") })).toMatchObject({
    reason: "no_majority",
  });
  expect(await run("ensemble", "a b", split, { choices: ["It is 4", "It is 6"] })).toMatchObject({
    reason: "invalid_decision",
    failed: ["b"],
  });
  expect(await run("handoff", "a b", { a: { content: "", next: "a" } })).toMatchObject({
    reason: "invalid_decision",
  });
  const forever = {
    a: { content: "A", next: "b", done: false },
    b: { content: "B", next: "a", done: false },
  };
  for (const formation of ["handoff", "group_chat"])
    expect(await run(formation, "a b", forever)).toMatchObject({
      status: "stopped",
      reason: "max_turns",
      usage: { outputTokens: 6 },
    });
  expect(await run("debate", "a b j:judge", { a: "x".repeat(40_000) })).toMatchObject({
    reason: "transcript_limit",
  });
  expect(
    await run(
      "adaptive",
      "a b k:critic",
      { a: "A", b: "B", k: { feedback: "", mark: 4 } },
      { cycle: ["parallel"] },
    ),
  ).toMatchObject({ reason: "low_score" });
});

test("consensus takes a threshold, exact outputs and a supervisor's tie-break", async () => {
  expect(
    await run("consensus", "a b c", { a: "x", b: "y", c: "y" }, { compare: "output", threshold: 0.6 }),
  ).toMatchObject({ output: "y", agreed: true });
  const lines = { a: vote("4"), b: vote("5"), s: { reason: "", best: "b" } };
  expect(await run("consensus", "a b s:supervisor", lines, { threshold: 0.5 })).toMatchObject({
    status: "done",
    output: "It is 5",
    agreed: false,
    chosen: "b",
  });
});

test("a parallel team tries again only those that failed, and may do with fewer", async () => {
  let tries = 0;
  const flaky = () => (++tries < 3 ? DOWN : "B");
  expect(await run("parallel", "a b", { a: "A", b: flaky }, { retries: 2 })).toMatchObject({
    status: "done",
    usage: { outputTokens: 2 },
  });
  expect(await run("parallel", "a b", { a: "A", b: DOWN }, { retries: 1, minSuccesses: 1 })).toMatchObject({
    status: "done",
    output: "A\n\nFailed: b",
    failed: ["b"],
  });
});

test("routes come first, then roles, and then the first member with a warning", async () => {
  const members = [{ id: "a" }, { id: "b", role: "tester" }, { id: "c" }];
  const routed = of(
    "dynamic_router",
    "",
    { a: "A", b: "B", c: "C" },
    { members, routes: { Refund: "c", art: "b" } },
  );
  expect(await routed.run("Tester: two refunds")).toMatchObject({ chosen: "c" });
  expect(await routed.run("Ask the tester")).toMatchObject({ chosen: "b" });
  expect(await routed.run("Start it")).toMatchObject({
    chosen: "a",
    warning: expect.stringContaining("No route"),
  });
});

test("a chat's router chooses among those who may speak, until a predicate holds", async () => {
  const say = { content: "Hm", done: false };
  const options = {
    speakers: (said) => (said.length ? ["b", "c"] : "b"),
    until: (said) => said.length === 2,
  };
  const { status, turns } = await run(
    "group_chat",
    "a b c r:router",
    { b: say, c: say, r: { speaker: "c" } },
    options,
  );
  expect([status, turns.map(({ member }) => member)]).toEqual(["done", ["b", "r", "c"]]);
});

test("the presets review once, and reflect until the rounds run out", async () => {
  const reviewed = (approved) =>
    reviewTeam({ model: cast({ author: "Draft", reviewer: { feedback: "Hm", approved } }) }).run("Write");
  expect(await reviewed(true)).toMatchObject({ status: "done", output: "Draft" });
  expect(await reviewed(false)).toMatchObject({ status: "stopped", reason: "rejected", output: "Draft" });
  const model = cast({ author: "Draft", critic: { verdict: "needs_work", feedback: "More" } });
  expect(await reflectionTeam({ model }).run("Write")).toMatchObject({
    status: "done",
    satisfied: false,
    usage: { outputTokens: 6 },
  });
});

test("each member has its own settings, under the team's policy and limits", async () => {
  const [own, shared, work] = [cast({ a: "A" }, "work"), cast({ b: "B", c: "C" }, "work"), counter()];
  const members = [
    { id: "a", agent: new Agent({ model: own, tools: [work] }), temperature: 0.1, thinking: "high" },
    { id: "b" },
    { id: "c", tools: [] },
  ];
  const mixed = (options) =>
    team({ formation: "sequential", members, model: shared, tools: [work], temperature: 1, ...options }).run(
      "Task",
    );
  await mixed({ maxToolCalls: 1 });
  expect([work.calls, own.requests[0].temperature, own.requests[0].thinking]).toEqual([1, 0.1, "high"]);
  expect(shared.requests.map(({ temperature, tools }) => [temperature, tools.length])).toEqual([
    [1, 1],
    [1, 1],
    [1, 0],
  ]);
  await mixed({ use: [policy([denyTools(["work"])])] });
  expect(work.calls).toBe(1);
  expect(await mixed({ budget: { calls: 3 } })).toMatchObject({
    status: "stopped",
    reason: "budget",
    failed: ["b", "c"],
  });
  members[1].budget = { calls: 1 };
  expect(await mixed({})).toMatchObject({ failed: ["b"] });
});

test("members queue for a model's slots, and each keeps one conversation whose prompt only grows", async () => {
  const inner = cast({ a: "A", b: "B", c: "C", j: { verdict: "V", winner: "a" } });
  const seen = { now: 0, most: 0, prompts: {} };
  const model = {
    ...inner,
    load: async () => void Object.assign(model, { slots: 2 }),
    async generate(request, call) {
      seen.most = Math.max(seen.most, ++seen.now);
      seen.prompts[call.conversation] = [
        ...(seen.prompts[call.conversation] ?? []),
        request.messages[0].parts[0].text,
      ];
      await new Promise((resolve) => setTimeout(resolve, 20));
      seen.now--;
      return inner.generate(request, call);
    },
  };
  const events = await eventsOf(of("parallel", "a b c", {}, { model }).stream("Task"));
  expect(seen.most).toBe(2);
  expect(events.filter(({ type }) => type === "throttle")).toMatchObject([{ member: "c", limit: 2 }]);
  expect(
    events
      .filter(({ member }) => member === "c")
      .map(({ type }) => type)
      .filter((type) => /^(thr|mem|con)/.test(type)),
  ).toEqual(["throttle", "member_start", "content", "member_end"]);

  await of("debate", "a b j:judge", {}, { model }).run("Task", { thread: "d" });
  const [first, second, third] = seen.prompts["d/member:a"].map((prompt) =>
    prompt.slice(0, prompt.lastIndexOf("\n\n")),
  );
  expect([second.startsWith(first), third.startsWith(second)]).toEqual([true, true]);
});

test("a team in a member's tool does not wait for that member's slot", async () => {
  const model = { ...cast({ a: "A", inner: "I" }, "work"), slots: 1 };
  const inner = of("pipeline", "inner", {}, { model });
  const work = tool({
    name: "work",
    description: "",
    execute: async (_, parent) => (await inner.run("Task", { parent })).output,
  });
  expect(await run("parallel", "a", {}, { model, tools: [work] })).toMatchObject({ status: "done" });
});

test("an abort frees the queue, and the team can be resumed", async () => {
  const controller = new AbortController();
  const members = of("parallel", "a b", { a: () => controller.abort() ?? "A", b: "B" }, { slots: 1 });
  expect(await members.run("Task", { thread: "t", signal: controller.signal })).toMatchObject({
    reason: "aborted",
    failed: [],
  });
  expect(await members.resume("t")).toMatchObject({ status: "done", output: "A\n\nB" });
});

test("a subagent is a tool of the working members", async () => {
  const model = scriptedModel([{ calls: [{ name: "scout", args: { task: "Look" } }] }, "Found", "Done"]);
  expect(await run("pipeline", "a scout:subagent", {}, { model })).toMatchObject({ output: "Done" });
  expect(model.requests[2].messages.at(-1).parts[0].text).toBe("Found");
});

test("a team runs through an agent, as a node and as a member, and takes a second task afresh", async () => {
  const model = cast({ s: divide("pair"), a: "A", b: "B", c: vote("4"), pair: vote("4") });
  const agent = new Agent({ model, store: await newStore() });
  const pair = team({ formation: "parallel", members: membersOf("a b") });
  await agent.runTeam(pair, "First", { thread: "t" });
  expect(await agent.runTeam(pair, "Second", { thread: "t" })).toMatchObject({
    output: "A\n\nB",
    turns: [{}, {}],
    usage: { outputTokens: 2 },
  });
  expect(await agent.store.list()).toMatchObject([{ thread: "t", status: "done" }]);

  const node = (members) =>
    teamNode(members, { input: ({ task }) => task, update: ({ output }) => ({ output }) });
  const graphOf = (members) =>
    new StateGraph().addNode("team", node(members)).addEdge(START, "team").addEdge("team", END).compile();
  const outer = team({ formation: "ensemble", members: [{ id: "pair", team: pair }, { id: "c" }], model });
  expect((await graphOf(outer).invoke({ task: "Task" })).state.output).toBe("It is 4");
  await expect(graphOf(of("pipeline", "a", { a: DOWN })).invoke({ task: "Task" })).rejects.toMatchObject({
    code: "team_failed",
  });
});

test.each([[3], [[null]], [[{ turns: "many" }]]])(
  "a graph's thread with turns of %j is no team's",
  async (turns) => {
    const store = await newStore();
    const graph = new StateGraph().addNode("play", () => ({ turns })).addEdge(START, "play");
    await graph.compile({ store }).invoke({}, { thread: "t" });
    await expect(of("pipeline", "a", {}, { store }).state("t")).rejects.toThrow("is not a team's");
  },
);

test("a member that is tried again after an error repeats no call", async () => {
  const work = counter();
  let requests = 0;
  const lines = { a: () => (++requests === 2 ? DOWN : "A") };
  const { output } = await run("parallel", "a", lines, { tools: [work], retries: 1 });
  expect([output, work.calls]).toEqual(["A", 1]);
});

test("a route matches only what it names", async () => {
  const routed = of(
    "dynamic_router",
    "a b c",
    { a: "A", b: "B", c: "C" },
    { routes: { "C++": "b", "C#": "c" } },
  );
  expect(await routed.run("Fix my C# code")).toMatchObject({ chosen: "c" });
  expect(await routed.run("Can you help?")).toMatchObject({ chosen: "a" });
});
