import { expect, test, vi } from "vitest";
import { answersTo, connect, promptOf, replayThread } from "../../client.js";
import { schedulesIn } from "../../core/journal/schedules.js";
import {
  Agent,
  eraseOwner,
  exportThread,
  importThread,
  memoryStore,
  START,
  StateGraph,
  tool,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { createApp } from "../http/index.js";
import { sync } from "../sync/index.js";
import { inspector } from "./index.js";
import { shop } from "./shop.fixture.js";

const rowsOf = ({ spans }) =>
  spans.map(
    ({ depth, kind, name, outcome }) =>
      `${"  ".repeat(depth)}${kind} ${name}${outcome ? ` (${outcome})` : ""}`,
  );
const callsOf = (run) => run.spans.filter(({ kind }) => kind === "model");

async function forkOf({ json, store }, thread, request) {
  const made = await json(`/threads/${thread}/forks`, request);
  expect(made.error).toBeUndefined();
  await vi.waitFor(async () =>
    expect((await store.list({ prefix: made.thread }))[0].status).not.toBe("running"),
  );
  return made.thread;
}

test("only staff get anything but the page, and a hook can hide a thread or refuse them all", async () => {
  const authorize = ({ action, allowed, thread, caller }) =>
    allowed && thread !== "secret" && !(action === "inspect" && caller.owner === "staff2");
  const { agent, send, json } = shop({ authorize });
  for (const thread of ["ana/open", "ana/secret"]) await agent.run("Hi", { thread });
  expect((await send("/inspect", undefined, { user: "" })).headers.get("content-security-policy")).toContain(
    "default-src 'none'",
  );
  const routes = [
    "threads",
    "figures",
    "metrics",
    "models",
    "waiting",
    "threads/open/trace?owner=ana",
    "threads/open/watch?owner=ana",
    "threads/open/entries/0?owner=ana",
  ];
  for (const [user, status] of [
    ["", 401],
    ["ana", 403],
    ["staff2", 403],
  ]) {
    for (const route of routes)
      expect((await send(`/inspect/${route}`, undefined, { user })).status, route).toBe(status);
    expect((await send("/inspect/threads/open/forks?owner=ana", { position: 3 }, { user })).status).toBe(
      status,
    );
  }
  expect((await json("/threads")).threads.map(({ thread }) => thread)).toEqual(["ana/open"]);
  expect((await json("/threads/secret/trace?owner=ana")).error.code).toBe("forbidden");
  expect(() => createApp({ agent, inspect: true })).toThrow("inspector()");
});

test("threads are filtered by status, model, tool, cost, error, owner, mark and text", async () => {
  const { agent, json } = shop();
  const inputs = {
    plain: "Hello Zoë",
    found: "Where is 5",
    missing: "Where is 0",
    waits: "Refund 3",
    flaky: "Flaky",
    "ana/own": "Hi",
  };
  for (const [thread, input] of Object.entries(inputs)) await agent.run(input, { thread });
  await agent.run("Broken", { thread: "broken" }).catch(() => {});
  await json("/threads");
  await connect(agent).thread("plain").mark(0, "bad");
  const found = async (query) => (await json(`/threads?${query}`)).threads.map(({ thread }) => thread).sort();
  expect(await found("status=paused")).toEqual(["waits"]);
  expect(await found("tool=find_order")).toEqual(["found", "missing"]);
  expect(await found("minCost=0.015")).toEqual(["found", "missing"]);
  expect(await found("error=any")).toEqual(["broken", "flaky", "missing"]);
  expect(await found("error=overloaded")).toEqual(["flaky"]);
  expect(await found("owner=ana")).toEqual(["ana/own"]);
  expect(await found("mark=bad")).toEqual(["plain"]);
  expect(await found("text=zoe")).toEqual(["plain"]);
  expect(await found("text=oslo&model=scripted:small")).toEqual(["found"]);
  expect(await found("model=scripted:large")).toEqual([]);
  expect((await json("/threads?modle=x")).error.message).toContain("no such field");

  const first = await json("/threads?limit=4");
  const second = await json(`/threads?limit=4&after=${encodeURIComponent(first.next)}`);
  expect([
    new Set([...first.threads, ...second.threads].map(({ thread }) => thread)).size,
    second.next,
  ]).toEqual([7, undefined]);
});

test("a past run has its retries, approvals and subagents", async () => {
  const { agent, json, store } = shop();
  await agent.run("Flaky", { thread: "t" });
  const { interrupts } = await agent.run("Refund 3", { thread: "t" });
  await agent.resume("t", { [interrupts[0].id]: { approved: false, reason: "Too late", by: "Bo" } });
  await agent.run("Ask", { thread: "t" });
  const { runs } = await json("/threads/t/trace");
  expect(runs.map(rowsOf)).toEqual([
    ["input Input", "retry Try 1 failed, then a wait (failed)", "model scripted:small"],
    [
      "input Input",
      "model scripted:small",
      "tool refund (declined)",
      "  approval Approval (declined)",
      "model scripted:small",
    ],
    [
      ...["input Input", "model scripted:small", "tool expert", "  agent Subagent", "    input Input"],
      ...[
        "    model scripted:small",
        "    tool find_order",
        "    model scripted:small",
        "model scripted:small",
      ],
    ],
  ]);
  expect(runs[1].spans[3].text).toBe("Declined by Bo: Too late");
  expect(await json(`/threads/t/entries/${runs[2].spans[6].position}`)).toMatchObject({
    args: { id: 7 },
    output: "Order 7 is in Oslo",
  });
  expect(await replayThread(store, "t")).toContainEqual(
    expect.objectContaining({ type: "retry", code: "overloaded" }),
  );
});

test("each call shows the prompt that its model got, and what broke the prefix", async () => {
  const [store, model] = [
    memoryStore(),
    scriptedModel(() => ({ text: "Yes", usage: { inputTokens: 100, outputTokens: 1, cachedTokens: 90 } })),
  ];
  const run = (options, more) =>
    new Agent({ model, store, system: "It is Monday.", ...options }).run("Hi", { thread: "t", ...more });
  await run();
  await run();
  await run({ system: "It is Tuesday." });
  await run({ system: "It is Tuesday.", tools: shop().agent.tools.slice(0, 1) });
  await run(
    {
      use: [
        {
          model: (request, _, next) =>
            next({ ...request, system: "It is Tuesday.", tools: model.requests[3].tools }),
        },
      ],
    },
    { rewind: 2 },
  );
  await run({
    use: [{ model: (request, _, next) => next({ ...request, messages: request.messages.slice(-1) }) }],
  });

  const app = createApp({ store, inspect: inspector() });
  const json = async (path) => (await app.request(`/inspect/threads/t/${path}`)).json();
  const spans = (await json("trace")).runs.flatMap(callsOf);
  const calls = await Promise.all(spans.map(({ position }) => json(`entries/${position}`)));
  expect(spans.map(({ resetBy }) => resetBy)).toEqual([
    undefined,
    undefined,
    "system",
    "tools",
    "rewind",
    "system",
  ]);
  expect(calls.map(({ prefixBreak }) => prefixBreak?.cause)).toEqual(spans.map(({ resetBy }) => resetBy));
  expect(calls[2].prefixBreak).toMatchObject({ before: "It is Monday.", after: "It is Tuesday." });
  expect(calls[3].prefixBreak.reason).toBe("The tools changed: find_order was added.");
  expect(calls.map(({ isAltered }) => isAltered)).toEqual([false, false, false, false, false, true]);
  for (const [index, { system, tools, messages }] of model.requests.slice(0, 5).entries())
    expect(calls[index].prompt).toEqual({ system, tools, messages, model: "scripted:script" });
});

test("a graph and a team are drawn with their paths, and without their code with the path alone", async () => {
  const { graph, desk, json, store } = shop();
  await graph.invoke({ topic: "tides" }, { thread: "g" });
  await desk.run("Explain", { thread: "d" });
  const edgesOf = ({ graphs }) =>
    graphs[0].edges.map(({ from, to, times }) => `${from} ${times ? "=>" : "->"} ${to}`);
  const [run] = (await json("/threads/g/trace")).runs;
  const path = ["__start__ => draft", "draft => publish", "publish => __end__"];
  expect(edgesOf(run).sort()).toEqual([...path, "draft -> shelve", "shelve -> __end__"].sort());
  expect(rowsOf(run)).toEqual([
    "node draft",
    "  agent Subagent",
    "    input Input",
    "    model scripted:small",
    "node publish",
  ]);
  expect(run.graphs[0].steps[0].changes).toEqual(['topic = "tides"']);
  expect((await json(`/threads/g/entries/${run.graphs[0].steps[1].position}`)).state).toEqual({
    topic: "tides",
    text: "small under Write. to tides",
  });
  const [teams] = (await json("/threads/d/trace")).runs;
  expect([
    teams.graphs[0].isWhole,
    teams.spans.filter(({ kind }) => kind === "node" || kind === "agent").map(({ name }) => name),
  ]).toEqual([true, ["writer", "editor", "@finish"]]);

  const bare = createApp({ store, inspect: inspector() });
  expect(edgesOf((await (await bare.request("/inspect/threads/g/trace")).json()).runs[0])).toEqual(path);
  const refused = await bare.request("/inspect/threads/g/forks", { method: "POST", body: '{"position":1}' });
  expect((await refused.json()).error.message).toContain("does not have the agent, graph or team");
});

test("a fork has another prompt, model or input, and leaves the original and its owner's list alone", async () => {
  const own = shop();
  const { agent, json, send, store } = own;
  await send("/threads/t/runs", { input: "One" }, { user: "ana" });
  await send("/threads/t/runs", { input: "Two" }, { user: "ana" });
  const before = await store.read("ana/t");
  const [{ position }] = callsOf((await json("/threads/t/trace?owner=ana")).runs[1]);
  const answerOf = async (request) => {
    const { thread } = await json("/threads/t/forks?owner=ana", { position, ...request });
    await vi.waitFor(async () => expect((await agent.state(thread)).status).toBe("done"));
    const { text, turns } = await agent.state(thread);
    return [text, turns];
  };
  expect(await answerOf({ system: "Be rude.", model: "scripted:large" })).toEqual([
    "large under Be rude. to Two",
    2,
  ]);
  expect(await answerOf({ input: "Three" })).toEqual(["small under Help. to Three", 2]);
  expect((await json("/threads/t/forks?owner=ana", { position, model: "x" })).error.message).toContain(
    "scripted:small, scripted:large",
  );
  expect((await json("/threads/t/forks?owner=ana", { position: 0 })).error.code).toBe("invalid_argument");

  expect(await store.read("ana/t")).toEqual(before);
  expect((await json("/threads/t/trace?owner=ana")).forks).toHaveLength(2);
  expect((await (await send("/threads", undefined, { user: "ana" })).json()).threads).toHaveLength(1);
  expect((await json("/figures")).total.modelCalls).toBe(4);
  expect((await eraseOwner(store, "ana")).threads).toHaveLength(3);
});

test("a fork asks before an effect, whoever resumes it, and can take the original's result", async () => {
  const own = shop();
  const { agent, json, done } = own;
  await agent.run("Mail 4", { thread: "t" });
  const [{ position }] = callsOf((await json("/threads/t/trace")).runs[0]);
  const fork = await forkOf(own, "t", { position, model: "scripted:large" });
  const { interrupts } = await agent.resume(fork);
  expect([done, interrupts[0].value]).toMatchObject([["mail 4"], { tool: "mail", isTrial: true }]);

  const [output] = Object.values((await json(`/threads/${fork}/trace`)).recorded);
  const { text } = await json(`/threads/${fork}/resume`, {
    answers: { [interrupts[0].id]: { approved: true, output } },
  });
  expect([text, done]).toEqual(["large says: Mailed 4", ["mail 4"]]);

  // Also once its first entries lie behind a snapshot.
  for (let turn = 0; turn < 20; turn++) await agent.run("Where is 1", { thread: fork });
  const later = await agent.run("Mail 5", { thread: fork });
  await agent.resume(fork, { [later.interrupts[0].id]: { approved: true } });
  expect(done.filter((deed) => deed.startsWith("mail"))).toEqual(["mail 4", "mail 5"]);

  const real = await agent.run("Refund 1", { thread: "real" });
  await expect(
    agent.resume("real", { [real.interrupts[0].id]: { approved: true, output: "Done" } }),
  ).rejects.toThrow("Only in a fork");
});

test("a graph's fork takes another state, and asks before a node that may have an effect", async () => {
  const own = shop();
  const { graph, desk, json, done } = own;
  await graph.invoke({ topic: "tides" }, { thread: "g" });
  const [run] = (await json("/threads/g/trace")).runs;
  const { position } = run.graphs[0].steps[0];
  const secret = await forkOf(own, "g", { position, update: { isSecret: true }, model: "scripted:large" });
  expect(await graph.state(secret)).toMatchObject({
    status: "done",
    state: { text: "large under Write. to tides", shelved: true },
  });

  const again = await forkOf(own, "g", { position: callsOf(run)[0].position, system: "Rhyme." });
  const { interrupts } = await graph.resume(again);
  expect([done, interrupts[0].value]).toMatchObject([["publish"], { tool: "publish", isNode: true }]);
  const { state } = await json(`/threads/${again}/resume`, {
    answers: { [interrupts[0].id]: { approved: true } },
  });
  for (const [answer, status] of [
    [{ approved: false }, "stopped"],
    [{ approved: true, output: {} }, "done"],
  ]) {
    const fork = await forkOf(own, "g", { position });
    const [{ id }] = (await graph.state(fork)).interrupts;
    expect((await graph.resume(fork, { [id]: answer })).status).toBe(status);
  }
  expect([state.published, done.length]).toEqual(["small under Rhyme. to tides", 2]);

  await desk.run("Explain", { thread: "d" });
  const edited = await forkOf(own, "d", {
    position: callsOf((await json("/threads/d/trace")).runs[0])[1].position,
    system: "Shorten.",
    input: "Waves",
  });
  expect((await desk.state(edited)).output).toBe("small under Shorten. to Waves");
  expect((await json("/threads/d/trace")).title).toBe("Explain");
});

test("the inbox has every owner's questions and those of no owner, and no wrong agent answers them", async () => {
  const { agent, json, send, done, store } = shop();
  await agent.run("Refund 1", { thread: "own" });
  await send("/threads/t/runs", { input: "Refund 2" }, { user: "ana" });
  const { threads } = await json("/waiting");
  const stranger = createApp({
    agent: new Agent({ model: scriptedModel(["Hm"]), store }),
    inspect: inspector(),
  });
  for (const { thread, owner, interrupts } of threads) {
    const [path, body] = [
      `/threads/${thread}/resume${owner ? `?owner=${owner}` : ""}`,
      { answers: { [interrupts[0].id]: { approved: true } } },
    ];
    expect(
      (await stranger.request(`/inspect${path}`, { method: "POST", body: JSON.stringify(body) })).status,
    ).toBe(404);
    expect((await json(path, body)).status).toBe("done");
  }
  expect(done.sort()).toEqual(["refund 1", "refund 2"]);
});

test("a mark stays with its answer when the turn is asked again", async () => {
  const { app, json } = shop();
  const thread = connect("http://localhost", { fetch: app.request, headers: { user: "ana" } }).thread("t");
  await thread.send("One");
  await thread.send("Two");
  await thread.mark(0, "good");
  await thread.mark(1, "bad", { note: "Rude" });
  expect(thread.state.marks).toEqual({
    0: { value: "good", by: "ana@shop" },
    1: { value: "bad", note: "Rude", by: "ana@shop" },
  });
  await thread.retry();
  await thread.mark(0, null);
  expect(thread.state.marks).toEqual({});
  const { runs } = await json("/threads/t/trace?owner=ana");
  expect(runs.map(({ turn, mark }) => [turn, mark?.value])).toEqual([
    [0, undefined],
    [undefined, "bad"],
    [1, undefined],
  ]);
  await expect(thread.mark(2, "good")).rejects.toThrow("turns 0 to 1");
  await expect(thread.mark(0, "great")).rejects.toThrow("good");
});

test("figures come by model, tool and owner, as JSON and for Prometheus, and a copy costs nothing", async () => {
  const { agent, json, send, store } = shop();
  await agent.run("Ask", { thread: "a", owner: 'a"na\n' });
  await agent.run("Flaky", { thread: "b" });
  await agent.run("Where is 0", { thread: "b" });
  await agent.run("Invent 1", { thread: "b" });
  await agent.run("Broken", { thread: "b" }).catch(() => {});
  await importThread(store, await exportThread(store, "a"), { thread: "copy" });
  const totals = async (by) =>
    Object.fromEntries(
      (await json(`/figures?span=hour&by=${by}`)).series.map(({ name, total }) => [name, total]),
    );
  expect(await totals("model")).toMatchObject({
    "scripted:small": { modelCalls: 9, modelErrors: 2, failedRuns: 1, cost: 0.09, cacheHitRate: 0.8 },
  });
  expect(await totals("tool")).toMatchObject({
    expert: { toolCalls: 1, cost: 0.02 },
    find_order: { toolCalls: 2, toolErrors: 1 },
    "(no such tool)": { toolErrors: 1 },
  });
  expect(await totals("owner")).toMatchObject({
    'a"na\n': { turns: 1, cost: 0.04 },
    undefined: { turns: 4, cost: 0.05 },
  });
  expect((await json(`/figures?owner=${encodeURIComponent('a"na\n')}`)).total.cost).toBe(0.04);
  expect((await json("/figures?owner=nobody")).points).toEqual([]);

  const lines = (await (await send("/inspect/metrics")).text()).split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      "victor_index_behind 0",
      "victor_replies_total 9",
      'victor_model_first_token_seconds_bucket{model="scripted:small",le="+Inf"} 9',
      'victor_owner_input_tokens_total{owner="a\\"na\\n"} 400',
    ]),
  );
});

test("marks and a title from two devices all stay through a sync", async () => {
  const [here, there] = [shop(), shop()];
  for (const input of ["One", "Two", "Three"]) await here.agent.run(input, { thread: "t" });
  const [ours, theirs] = [here, there].map(({ agent }) => connect(agent).thread("t"));
  await ours.mark(2, "good");
  await sync(here.store, there.store);
  await ours.mark(0, "bad");
  await ours.mark(2, null);
  await theirs.mark(1, "good");
  await theirs.rename("Ferries");
  await sync(here.store, there.store);
  for (const thread of [ours, theirs]) {
    await thread.load();
    thread.close();
    expect([thread.state.title, thread.state.marks]).toEqual([
      "Ferries",
      { 0: { value: "bad" }, 1: { value: "good" } },
    ]);
  }
  expect(await sync(here.store, there.store)).toMatchObject({ sent: 0, received: 0 });
});

test("a fork changes no shared state, has none of its original's schedules, and keeps its model when it is woken", async () => {
  const counts = [];
  const count = tool({
    name: "count",
    description: "Counts",
    effects: ["read"],
    async execute(_, ctx) {
      await ctx.schedule(3_600_000, "Later");
      await ctx.sleep(1);
      counts.push(await ctx.state("global").update("n", (n = 0) => n + 1));
    },
  });
  const modelOf = (id) => ({
    ...scriptedModel(({ messages }) =>
      messages.at(-1).role === "tool" ? id : { calls: [{ name: "count" }] },
    ),
    id,
  });
  const agent = new Agent({ model: modelOf("small"), tools: [count] });
  const app = createApp({ agent, inspect: inspector({ models: [modelOf("large")] }) });
  const json = async (path, body) =>
    (
      await app.request(`/inspect${path}`, { method: body ? "POST" : "GET", body: JSON.stringify(body) })
    ).json();
  const finished = (thread) =>
    vi.waitFor(async () => {
      await app.wake();
      const { status, text } = await agent.state(thread);
      expect(status).toBe("done");
      return text;
    }, 20_000);
  await agent.run("Go", { thread: "t" });
  await finished("t");
  const [first, last] = callsOf((await json("/threads/t/trace")).runs[0]);
  expect(
    await finished(
      (await json("/threads/t/forks", { position: first.position, model: "scripted:large" })).thread,
    ),
  ).toBe("large");
  await agent.run("Go", { thread: "next" });
  await finished("next");
  expect(counts).toEqual([1, 2, 2]);

  const { thread } = await json("/threads/t/forks", { position: last.position });
  expect([
    schedulesIn(await agent.store.read(thread)).length,
    schedulesIn(await agent.store.read("t")).length,
  ]).toEqual([0, 1]);
});

test("a call that failed shows its prompt, and can be forked", async () => {
  const own = shop();
  await own.agent.run("Broken", { thread: "t" }).catch(() => {});
  const { position } = (await own.json("/threads/t/trace")).runs[0].spans.at(-1);
  expect(await own.json(`/threads/t/entries/${position}`)).toMatchObject({
    error: "It broke.",
    input: "Broken",
    prompt: { system: "Help." },
  });
  const fork = await forkOf(own, "t", { position, input: "Refund 1" });
  expect([(await own.agent.state(fork)).status, (await own.json("/waiting")).threads]).toEqual([
    "paused",
    [],
  ]);
  const listed = async (query) => (await own.json(`/threads?${query}`)).threads.length;
  expect([await listed(""), await listed("trials=shown&tool=refund&model=small")]).toEqual([1, 1]);
  const statuses = await Promise.all(
    [fork, "t"].map(
      async (id) => (await own.send(`/inspect/threads/${id}`, undefined, { method: "DELETE" })).status,
    ),
  );
  expect(statuses).toEqual([204, 400]);
});

test("of two graphs that fit a thread, only the one that a server ran it with is used", async () => {
  const store = memoryStore();
  const graphOf = (by) =>
    new StateGraph()
      .addNode("send", async (_, ctx) => ({ by, ok: await ctx.interrupt("Go?") }))
      .addEdge(START, "send")
      .compile({ store });
  const workflows = { staging: graphOf("staging"), live: graphOf("live") };
  const app = createApp({ workflows, inspect: inspector() });
  const post = async (path, body) =>
    (await app.request(path, { method: "POST", body: JSON.stringify(body) })).json();
  const { interrupts } = await workflows.live.invoke({}, { thread: "own" });
  await post("/workflows/live/runs", { input: {}, thread: "served" });
  const answers = answersTo([promptOf(interrupts[0])], { [interrupts[0].id]: " False " });
  expect((await post("/inspect/threads/own/resume", { answers })).error.message).toContain(
    'both "staging" and "live" fit',
  );
  expect((await post("/inspect/threads/served/resume", { answers })).state).toEqual({
    by: "live",
    ok: false,
  });
});
