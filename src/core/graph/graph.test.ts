import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Agent, agentNode, append, END, START, StateGraph, toMermaid } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { collect, gate } from "../agent/agent.fixture.js";
import { sleep } from "../async.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { counter, logging, says } from "./graph.fixture.js";

describe("state", () => {
  test("a cycle runs to its end, at one commit a step", async () => {
    const store = dying(await newStore(), Infinity);
    const graph = counter(3).compile({ store });
    const result = await graph.invoke({ n: 0, log: [] }, { thread: "g" });
    expect(result).toEqual({ status: "done", thread: "g", interrupts: [], state: { n: 3, log: [0, 1, 2] } });
    expect(await graph.state("g")).toEqual(result);
    expect(store.commits).toBe(4);
  });

  test("max_steps stops it, and resume goes on", async () => {
    const graph = counter(5).compile();
    const stopped = await graph.invoke({ n: 0 }, { thread: "g", maxSteps: 3 });
    expect(stopped).toMatchObject({ status: "stopped", reason: "max_steps", state: { n: 3 } });
    expect(await graph.resume("g", undefined, { maxSteps: 2 })).toMatchObject({
      status: "done",
      state: { n: 5 },
    });
  });

  test("a second input is an update to the thread's state", async () => {
    const graph = counter(1).compile({ store: await newStore() });
    await graph.invoke({ n: 0, log: ["a"] }, { thread: "g" });
    expect((await graph.invoke({ n: 0, log: ["b"] }, { thread: "g" })).state.log).toEqual(["a", 0, "b", 0]);
  });

  test("nobody can change what another sees", async () => {
    const input = { box: { items: [1] } };
    const returned = { items: [2] };
    const graph = new StateGraph()
      .addNode("a", (state) => {
        expect(() => state.box.items.push(9)).toThrow(TypeError);
        return { other: returned, box: undefined };
      })
      .addNode("b", () => void returned.items.push(9))
      .addEdge(START, "a")
      .addEdge("a", "b")
      .compile();
    const { state } = await graph.invoke(input, { thread: "g" });
    state.box.items.push(9);
    input.box.items.push(9);
    expect((await graph.state("g")).state).toEqual({ box: { items: [1] }, other: { items: [2] } });
  });

  test.each([
    [{ when: [new Date()] }, "state.when[0] is Date"],
    [{ n: Number.NaN }, "state.n is NaN"],
    [{ map: { inner: new Map() } }, "state.map.inner is Map"],
  ])("what is not JSON is refused with its path", async (update, message) => {
    const graph = new StateGraph()
      .addNode("a", () => update)
      .addEdge(START, "a")
      .compile();
    await expect(graph.invoke({})).rejects.toMatchObject({
      code: "not_serializable",
      message: expect.stringContaining(message),
    });
  });

  test("keys such as __proto__ are ordinary data", async () => {
    const update = JSON.parse('{"__proto__":{"polluted":true},"constructor":1}');
    const graph = new StateGraph()
      .addNode("a", () => update)
      .addEdge(START, "a")
      .compile({ store: await newStore() });
    await graph.invoke({}, { thread: "g" });
    expect(JSON.stringify((await graph.state("g")).state)).toBe(JSON.stringify(update));
    expect({}.polluted).toBeUndefined();
  });

  test.each([
    ["append", { log: append }, ({ n }) => ({ log: [`${n}`.padEnd(1024)] })],
    ["a reducer of one's own", { log: (a, b) => [...a, ...b] }, ({ n }) => ({ log: [`${n}`.padEnd(1024)] })],
    ["a list that is copied", {}, ({ log = [] }) => ({ log: [...log, "".padEnd(1024)] })],
    [
      "a merged object",
      { log: (a, b) => ({ ...a, ...b }) },
      ({ n }) => ({ log: { [`k${n}`]: "".padEnd(1024) } }),
    ],
    ["growing text", {}, ({ log = "" }) => ({ log: log + "".padEnd(1024) })],
  ])("storage grows with what is written: %s", async (_, reducers, write) => {
    const graph = new StateGraph({ reducers })
      .addNode("a", (state) => ({ n: state.n + 1, ...write(state) }))
      .addEdge(START, "a")
      .addConditionalEdges("a", ({ n }) => (n < 100 ? "a" : END))
      .compile();
    const { state } = await graph.invoke({ n: 0 }, { thread: "g" });
    expect(JSON.stringify(state).length).toBeGreaterThan(102_400);
    expect(JSON.stringify(await graph.store.read("g")).length).toBeLessThan(130_000);
  });
});

describe("branches", () => {
  test("run together, see the opening state, and merge in the order of declaration", async () => {
    const secondDone = gate();
    const graph = logging()
      .addNode("first", (state) => secondDone.then(() => ({ log: [`first saw ${state.log.length}`] })))
      .addNode("second", ({ log }) => {
        setTimeout(secondDone.open, 5);
        return { log: [`second saw ${log.length}`] };
      })
      .addEdge(START, "second")
      .addEdge(START, "first")
      .compile();
    expect((await graph.invoke({ log: [] })).state.log).toEqual(["first saw 0", "second saw 0"]);
  });

  test("cannot both write a key that has no reducer", async () => {
    const graph = new StateGraph()
      .addNode("a", () => ({ n: 1 }))
      .addNode("b", () => ({ n: 2 }))
      .addEdge(START, "a")
      .addEdge(START, "b");
    await expect(graph.compile().invoke({})).rejects.toMatchObject({
      code: "write_conflict",
      message: expect.stringContaining('"n"'),
    });
  });

  const times = (log, node) => log.filter((name) => name === node).length;
  const wired = (...edges) => {
    const pairs = edges.map((edge) => edge.replace("^", START).split(">"));
    const graph = logging();
    for (const node of new Set(pairs.flat())) if (node !== START) graph.addNode(node, says(node));
    for (const [from, to] of pairs) graph.addEdge(from, to);
    return graph;
  };
  const logOf = async (graph) => (await graph.compile().invoke({ log: [] })).state.log.join("");

  test("a join waits for the longer branch", async () => {
    expect(await logOf(wired("^>a", "^>b", "a>J", "b>c", "c>d", "d>J"))).toBe("abcdJ");
  });

  test("a join does not wait for a branch that went elsewhere", async () => {
    const graph = wired("^>a", "^>b", "a>J")
      .addNode("x", says("x"))
      .addNode("y", says("y"))
      .addEdge("x", "y");
    expect(await logOf(graph.addConditionalEdges("b", () => "x", ["x", "J"]))).toBe("abJxy");
  });

  test.each([[true], [false]])(
    "a join runs once a round, after a branch's own loop (listed: %s)",
    async (listed) => {
      const graph = wired("^>F", "F>a", "F>b", "a>J")
        .addConditionalEdges(
          "b",
          ({ log }) => (times(log, "b") % 3 ? "b" : "J"),
          listed ? ["b", "J"] : undefined,
        )
        .addConditionalEdges(
          "J",
          ({ log }) => (times(log, "J") < 2 ? "F" : END),
          listed ? ["F", END] : undefined,
        );
      expect(await logOf(graph)).toBe("FabbbJFabbbJ");
    },
  );

  test("a fan-out keeps its order, its limit and one join", async () => {
    let [running, most] = [0, 0];
    const graph = logging()
      .addNode("square", async ({ item, unit }) => {
        most = Math.max(most, ++running);
        await sleep(10 - item);
        running--;
        return { log: [`${item ** 2}${unit}`] };
      })
      .addNode("join", says("join"))
      .addConditionalEdges(START, ({ items }) => items.map((item) => ({ node: "square", input: { item } })))
      .addEdge("square", "join")
      .compile({ maxConcurrency: 2 });
    expect((await graph.invoke({ items: [1, 2, 3, 4], unit: "m" })).state.log).toEqual([
      "1m",
      "4m",
      "9m",
      "16m",
      "join",
    ]);
    expect(most).toBe(2);
  });

  test("when one fails, its siblings finish and do not run again", async () => {
    const runs = { good: 0, flaky: 0 };
    const graph = logging()
      .addNode("flaky", () => (++runs.flaky < 2 ? Promise.reject(new Error("down")) : { log: ["flaky"] }))
      .addNode("good", () => sleep(5).then(() => ({ log: [`good ${++runs.good}`] })))
      .addEdge(START, "flaky")
      .addEdge(START, "good")
      .compile({ store: await newStore() });
    await expect(graph.invoke({}, { thread: "g" })).rejects.toMatchObject({
      code: "node_failed",
      cause: { message: "down" },
    });
    expect((await graph.resume("g")).state.log).toEqual(["flaky", "good 1"]);
  });
});

test("a node whose router throws does not run again", async () => {
  let [runs, routes] = [0, 0];
  const graph = new StateGraph()
    .addNode("a", () => ({ runs: ++runs }))
    .addEdge(START, "a")
    .addConditionalEdges("a", () => (++routes < 2 ? "typo" : END))
    .compile();
  await expect(graph.invoke({}, { thread: "g" })).rejects.toThrow('The router after "a" chose "typo"');
  expect((await graph.resume("g")).state).toEqual({ runs: 1 });
});

describe("retry and timeout", () => {
  const lone = (body, options) =>
    new StateGraph()
      .addNode("a", body, { retryDelayMs: 1, ...options })
      .addEdge(START, "a")
      .compile();

  test("a retry keeps the steps that had finished", async () => {
    let [tries, charges] = [0, 0];
    const body = async (_, ctx) => {
      await ctx.step("charge", () => ++charges);
      if (++tries < 3) throw new Error("flaky");
      return { tries, charges };
    };
    const events = await collect(lone(body, { retries: 2 }).stream({}));
    expect(events.filter(({ type }) => type === "retry")).toMatchObject([
      { node: "a", attempt: 1 },
      { attempt: 2 },
    ]);
    expect(events.at(-1).result.state).toEqual({ tries: 3, charges: 1 });
  });

  test("retryOn can rule an error out", async () => {
    let tries = 0;
    const graph = lone(() => Promise.reject(new Error(`try ${++tries}`)), {
      retries: 5,
      retryOn: () => tries < 2,
    });
    await expect(graph.invoke({})).rejects.toThrow("try 2");
  });

  test("a try that times out is aborted, and can write nothing later", async () => {
    const contexts = [];
    const body = (_, ctx) => (contexts.push(ctx) < 2 ? gate() : { tries: contexts.length });
    const graph = lone(body, { timeoutMs: 20, retries: 1 });
    expect((await graph.invoke({})).state).toEqual({ tries: 2 });
    expect(contexts[0].signal.reason.code).toBe("timeout");
    await expect(contexts[0].step("late", () => 1)).rejects.toThrow();
    await expect(lone(() => gate(), { timeoutMs: 5 }).invoke({})).rejects.toMatchObject({ code: "timeout" });
  });

  test("a timer can abort a graph that never waits for anything", async () => {
    const result = await counter(Infinity)
      .compile()
      .invoke({ n: 0 }, { signal: AbortSignal.timeout(20), maxSteps: 100_000 });
    expect(result.reason).toBe("aborted");
  });
});

describe("nesting", () => {
  test("a subgraph writes back only what it changed, through the parent's reducers", async () => {
    const reducers = { log: append, total: (a, b) => a + b };
    const inner = (name, options = { reducers }, write = () => ({ log: [name], total: 1 })) =>
      new StateGraph(options)
        .addNode("x", write)
        .addNode("y", write)
        .addEdge(START, "x")
        .addEdge("x", "y")
        .compile();
    const graph = new StateGraph({ reducers })
      .addNode("a", inner("a"))
      .addNode("b", inner("b"))
      .addNode(
        "c",
        inner("c", {}, ({ log }) => ({ log: [...log, "c"], last: "c" })),
      )
      .addConditionalEdges(START, () => ["a", "b", "c"])
      .compile();
    const events = await collect(graph.stream({ log: ["in"], total: 10, untouched: 1 }));
    expect(events.at(-1).result.state).toEqual({
      log: ["in", ..."aabbcc"],
      total: 14,
      untouched: 1,
      last: "c",
    });
    expect(events.find(({ node }) => node === "x").parentRunId).toBe(events[0].runId);
  });

  test("an agent's tokens stream between its node's events", async () => {
    const agent = new Agent({ model: scriptedModel(['{"score":3}']) });
    const rate = agentNode(agent, {
      input: ({ text }) => text,
      output: z.object({ score: z.number() }),
      update: ({ output }) => output,
    });
    const events = await collect(
      new StateGraph().addNode("rate", rate).addEdge(START, "rate").compile().stream({ text: "Good" }),
    );
    expect(events.filter(({ type }) => !["phase", "usage", "input", "reply"].includes(type))).toMatchObject([
      { type: "node_start", node: "rate", step: 1 },
      { type: "content", node: "rate", parentRunId: events[0].runId },
      { type: "partial_output", node: "rate", output: { score: 3 } },
      { type: "node_end", node: "rate", update: { score: 3 } },
      { type: "stream_end", result: { state: { text: "Good", score: 3 } } },
    ]);
  });

  test("endless recursion is refused", async () => {
    const graph = new StateGraph()
      .addNode("a", async (_, parent) => (await graph.invoke({}, { parent })).state)
      .addEdge(START, "a")
      .compile();
    await expect(graph.invoke({})).rejects.toThrow("nested more than 100 deep");
  });
});

describe("time travel", () => {
  test("history runs no user code", async () => {
    const store = await newStore();
    await counter(2).compile({ store }).invoke({ n: 0, log: [] }, { thread: "g" });
    const deployed = new StateGraph({ reducers: { log: () => "wrong" } })
      .addNode("z", () => {})
      .addEdge(START, "z")
      .compile({ store });
    expect(await deployed.history("g")).toEqual([
      { step: 0, ran: [START], next: ["work"], state: { n: 0, log: [] } },
      { step: 1, ran: ["work"], next: ["work"], state: { n: 1, log: [0] } },
      { step: 2, ran: ["work"], next: [], state: { n: 2, log: [0, 1] } },
    ]);
  });

  test("a fork replays from a step with an update, and leaves the original alone", async () => {
    const graph = counter(4).compile({ store: await newStore() });
    const original = await graph.invoke({ n: 0 }, { thread: "g" });
    const fork = await graph.fork("g", { step: 1, update: { n: 3, log: ["edit"] } });
    expect(await graph.state(fork)).toMatchObject({ status: "stopped", reason: "forked" });
    expect((await graph.resume(fork)).state).toEqual({ n: 4, log: [0, "edit", 3] });
    expect((await graph.resume(await graph.fork("g", { step: 0 }))).state).toEqual(original.state);
    expect(await graph.state("g")).toEqual(original);
    await expect(graph.fork("g", { step: 9 })).rejects.toThrow("steps 0 to 4");
  });
});

test.each([
  ["never added: b, c", (graph) => graph.addEdge(START, "b").addConditionalEdges("a", () => END, ["c"])],
  ["an edge from START", (graph) => graph],
  ["leads to: b", (graph) => graph.addEdge(START, "a").addNode("b", () => {})],
  ['"a" is taken', (graph) => graph.addNode("a", () => {})],
  ["a function or a compiled graph", (graph) => graph.addNode("b", new StateGraph())],
])("a wrong graph is refused: %s", (message, spoil) => {
  expect(() => spoil(new StateGraph().addNode("a", () => {})).compile()).toThrow(message);
});

test("an agent's thread is not a graph's", async () => {
  const store = await newStore();
  await new Agent({ model: scriptedModel(["Hi"]), store }).run("Hi", { thread: "t" });
  await expect(counter(1).compile({ store }).invoke({}, { thread: "t" })).rejects.toThrow(
    "Use another thread",
  );
});

test("Mermaid shows routes and subgraphs, and keeps names as text", () => {
  const graph = new StateGraph()
    .addNode('a"]<b>', () => {})
    .addNode(
      "end",
      new StateGraph()
        .addNode("x", () => {})
        .addEdge(START, "x")
        .compile(),
    )
    .addEdge(START, 'a"]<b>')
    .addConditionalEdges('a"]<b>', () => "yes", { yes: "end", no: END });
  expect(
    toMermaid(graph.compile())
      .split("\n")
      .map((line) => line.trim()),
  ).toEqual([
    "flowchart TD",
    'n_in(["start"])',
    'n_0["a#34;#93;#60;b#62;"]',
    'subgraph n_1["end"]',
    'n_1_in(["start"])',
    'n_1_0["x"]',
    'n_1_out(["end"])',
    "n_1_in --> n_1_0",
    "n_1_0 --> n_1_out",
    "end",
    'n_out(["end"])',
    "n_in --> n_0",
    'n_0 -.->|"yes"| n_1',
    'n_0 -.->|"no"| n_out',
    "n_1 --> n_out",
  ]);
});
