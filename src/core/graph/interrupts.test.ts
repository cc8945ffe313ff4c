import { describe, expect, test } from "vitest";
import { START, StateGraph } from "../../index.js";
import { sleep } from "../async.js";
import { newStore } from "../journal/store.fixture.js";
import { counter, logging, says } from "./graph.fixture.js";

const lone = (body, name = "a") => logging().addNode(name, body).addEdge(START, name);
const asks = (question) => async (_, ctx) => ({ log: [await ctx.interrupt(question)] });
const questionsOf = ({ interrupts }) => interrupts.map(({ value }) => value);

test.each([false, 0, "", null])("%j is an answer", async (answer) => {
  const graph = lone(asks("Well?")).compile({ store: await newStore() });
  const { interrupts } = await graph.invoke({}, { thread: "g" });
  expect(interrupts).toEqual([{ id: expect.any(String), value: "Well?" }]);
  expect((await graph.resume("g", { [interrupts[0].id]: answer })).state.log).toEqual([answer]);
});

test("parallel and nested questions are asked together, and answered in any order", async () => {
  let slowRuns = 0;
  const graph = logging()
    .addNode("a", asks("A?"))
    .addNode("nested", lone(lone(asks("B?")).compile()).compile())
    .addNode("slow", () => sleep(5).then(() => ({ log: [`slow ${++slowRuns}`] })))
    .addConditionalEdges(START, () => ["a", "nested", "slow"])
    .compile({ store: await newStore(), maxConcurrency: 1 });
  const paused = await graph.invoke({}, { thread: "g" });
  expect([questionsOf(paused), slowRuns]).toEqual([["A?", "B?"], 1]);

  const [a, b] = paused.interrupts;
  expect((await graph.resume("g", { [b.id]: "b" })).interrupts).toEqual([a]);
  await expect(graph.resume("g", { [a.id]: "a", [b.id]: "late" })).rejects.toThrow("has another answer");
  expect((await graph.resume("g", { [a.id]: "a", [b.id]: "b" })).state.log).toEqual(["a", "b", "slow 1"]);
});

test("each question of a node gets its own answer, also one that was asked inside a step", async () => {
  const graph = lone(async (_, ctx) => ({
    log: [
      await ctx.step("first", () => ctx.interrupt("1?")),
      await ctx.interrupt("2?"),
      await ctx.interrupt("3?"),
    ],
  })).compile();
  let result = await graph.invoke({}, { thread: "g" });
  while (result.status === "paused") {
    const [{ id, value }] = result.interrupts;
    result = await graph.resume("g", { [id]: value.replace("?", "!") });
  }
  expect(result.state.log).toEqual(["1!", "2!", "3!"]);
});

test("an answer without its id is refused", async () => {
  const graph = lone(asks("Well?")).compile();
  await graph.invoke({}, { thread: "g" });
  await expect(graph.resume("g", true)).rejects.toMatchObject({ code: "invalid_argument" });
});

test("a step that failed can be tried again, and one that finished cannot be named twice", async () => {
  const graph = lone(async (_, ctx) => {
    await ctx.step("pay", () => Promise.reject(new Error("down"))).catch(() => {});
    return {
      log: [
        await ctx.step("pay", () => "paid"),
        await ctx.step("pay", () => "twice").catch(({ code }) => code),
      ],
    };
  }).compile();
  expect((await graph.invoke({})).state.log).toEqual(["paid", "duplicate_key"]);
});

test("a pause that is caught still holds, starts no step, and is not retried", async () => {
  let [tries, charges] = [0, 0];
  const body = async (_, ctx) => {
    tries++;
    await ctx.interrupt("Sure?").catch(() => {});
    await ctx.step("charge", () => ++charges).catch(() => {});
    throw new Error("another error");
  };
  const graph = new StateGraph().addNode("a", body, { retries: 3 }).addEdge(START, "a").compile();
  expect([(await graph.invoke({})).status, tries, charges]).toEqual(["paused", 1, 0]);
});

test("a child that is still running when its sibling pauses gets to finish", async () => {
  let runs = 0;
  const slow = lone(() => sleep(10).then(() => ({ log: [++runs] }))).compile();
  const asking = lone(asks("Well?")).compile();
  const graph = lone(async (_, parent) => {
    const results = await Promise.all([
      asking.invoke({}, { parent, key: "ask" }),
      slow.invoke({}, { parent, key: "slow" }),
    ]);
    return { log: results.flatMap(({ state }) => state.log) };
  }).compile();
  const { interrupts } = await graph.invoke({}, { thread: "g" });
  expect((await graph.resume("g", { [interrupts[0].id]: "yes" })).state.log).toEqual(["yes", 1]);
});

describe("breakpoints", () => {
  test("hold before and after each visit, and resume passes one at a time", async () => {
    const graph = counter(2).compile({
      store: await newStore(),
      interruptBefore: ["work"],
      interruptAfter: ["work"],
    });
    const seen = [];
    let result = await graph.invoke({ n: 0 }, { thread: "g" });
    for (; result.status === "paused"; result = await graph.resume("g")) {
      seen.push(`${result.interrupts[0].value.when} ${result.state.n}`);
    }
    expect(seen).toEqual(["before 0", "after 1", "before 1", "after 2"]);
  });

  test("hold in a subgraph beside another branch", async () => {
    const graph = logging()
      .addNode("nested", lone(says("inner"), "inner").compile({ interruptBefore: ["inner"] }))
      .addNode("other", says("other"))
      .addConditionalEdges(START, () => ["nested", "other"])
      .compile({ interruptAfter: ["nested", "other"] });
    expect(questionsOf(await graph.invoke({}, { thread: "g" }))).toEqual([{ node: "inner", when: "before" }]);
    const after = await graph.resume("g");
    expect(questionsOf(after).map(({ node }) => node)).toEqual(["nested", "other"]);
    expect(after.state.log).toEqual(["inner", "other"]);
  });
});

test.each([
  ["the graph", (name) => lone(asks("?"), name)],
  ["a subgraph", (name) => lone(lone(asks("?"), name).compile())],
])("resuming into a node that is gone from %s writes nothing", async (_, build) => {
  const store = await newStore();
  const { interrupts } = await build("old").compile({ store }).invoke({}, { thread: "g" });
  const before = await store.read("g");
  const resume = (name) =>
    build(name)
      .compile({ store })
      .resume("g", { [interrupts[0].id]: 1 });
  await expect(resume("new")).rejects.toMatchObject({ code: "definition_changed" });
  expect(await store.read("g")).toEqual(before);
  expect((await resume("old")).status).toBe("done");
});

describe("shared state", () => {
  const SCOPES = ["workflow", "conversation", "team", "global"];

  test("each scope lasts as long as its name says, and a change is made once across a pause", async () => {
    const store = await newStore();
    const body = async (_, ctx) => {
      for (const scope of SCOPES) await ctx.state(scope).update("n", (n = 0) => n + 1);
      await ctx.interrupt();
      return { counts: await Promise.all(SCOPES.map((scope) => ctx.state(scope).get("n"))) };
    };
    const counts = async (thread, team) => {
      const { interrupts } = await lone(body).compile({ store }).invoke({}, { thread, team });
      return (
        await lone(body)
          .compile({ store })
          .resume(thread, { [interrupts[0].id]: 1 })
      ).state.counts;
    };
    expect(await counts("a", "red")).toEqual([1, 1, 1, 1]);
    expect(await counts("a", "red")).toEqual([1, 2, 2, 2]);
    expect(await counts("b", "red")).toEqual([1, 1, 3, 3]);
    expect(await counts("c", "blue")).toEqual([1, 1, 1, 4]);
  });

  test.each(SCOPES)("parallel updates of %s lose nothing", async (scope) => {
    const graph = new StateGraph()
      .addNode("add", async (_, ctx) => void (await ctx.state(scope).update("n", (n = 0) => n + 1)))
      .addNode("read", async (_, ctx) => ({ n: await ctx.state(scope).get("n") }))
      .addConditionalEdges(START, () => Array.from({ length: 12 }, (_, input) => ({ node: "add", input })))
      .addEdge("add", "read")
      .compile({ store: await newStore() });
    expect((await graph.invoke({}, { team: "red" })).state.n).toBe(12);
  });
});
