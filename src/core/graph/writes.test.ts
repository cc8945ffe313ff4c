// Each write reaches a reducer once, and decides what runs next.
import { expect, test } from "vitest";
import { append, END, START, StateGraph } from "../../index.js";
import { roundsOf, seeded } from "../random.fixture.js";

const sum = (a = 0, b) => a + b;

function chain(reducers, ...bodies) {
  const graph = new StateGraph({ reducers });
  for (const [index, body] of bodies.entries())
    graph.addNode(`n${index}`, body).addEdge(index ? `n${index - 1}` : START, `n${index}`);
  return graph;
}
const stateOf = async (graph, input) => (await graph.compile().invoke(input)).state;

test("a copy of the state doubles nothing", async () => {
  const copy = (state) => ({ ...state, n: 1 });
  expect(await stateOf(chain({ log: append }, copy, copy), { log: ["a"] })).toEqual({ log: ["a"], n: 1 });
  const extend = (state) => ({ ...state, log: [...state.log, { at: 2 }] });
  expect((await stateOf(chain({ log: append }, extend), { log: [{ at: 1 }] })).log).toEqual([
    { at: 1 },
    { at: 2 },
  ]);
});

test("a copy that cannot be told from a write is refused", async () => {
  const refused = { code: "write_conflict" };
  await expect(
    stateOf(
      chain({ total: sum }, (state) => ({ ...state })),
      { total: 5 },
    ),
  ).rejects.toMatchObject(refused);
  const extend = (state) => ({ ...state, log: [...state.log, "b"] });
  await expect(stateOf(chain({ log: append }, extend), { log: ["a"], n: 1 })).rejects.toMatchObject(refused);
  expect(
    (
      await stateOf(
        chain({ total: sum }, () => ({ total: 5 })),
        { total: 5 },
      )
    ).total,
  ).toBe(10);
});

test("nodes give the same state inside a subgraph as outside it", async () => {
  const random = seeded(3);
  const reducers = { total: sum, log: append };
  for (let round = 0; round < roundsOf(60); round++) {
    const bodies = Array.from({ length: 1 + random.below(4) }, () => {
      const update = random.pick([
        { total: random.below(3) - 1 },
        { log: [random.pick(["a", "b"])] },
        { last: random.below(2) },
      ]);
      return () => update;
    });
    const input = { total: 1, log: ["a"], last: 0 };
    const flat = await stateOf(chain(reducers, ...bodies), input);
    expect(await stateOf(chain(reducers, chain(reducers, ...bodies).compile()), input)).toEqual(flat);
  }
});

test("a subgraph with no reducer of its own passes on a write that equals the parent's value", async () => {
  const inner = chain({}, () => ({ total: 5 })).compile();
  expect((await stateOf(chain({ total: sum }, inner), { total: 5 })).total).toBe(10);
});

test("a fork is routed by its new state", async () => {
  const graph = new StateGraph()
    .addNode("draft", () => ({}))
    .addNode("review", () => ({ reviewed: true }))
    .addNode("pay", ({ amount }) => ({ paid: amount }))
    .addEdge(START, "draft")
    .addConditionalEdges("draft", ({ amount }, { context }) => (amount > context.limit ? "review" : "pay"))
    .addEdge("review", END)
    .compile({ interruptBefore: ["pay"] });
  const context = { limit: 100 };
  const { thread } = await graph.invoke({ amount: 5 }, { context });
  const copy = await graph.fork(thread, { update: { amount: 5000 }, context });
  expect((await graph.resume(copy, undefined, { context })).state).toEqual({ amount: 5000, reviewed: true });
});

test("of a list that a node copies deeply, only the new item is stored", async () => {
  const push = ({ log }) => ({ log: [...structuredClone(log), { text: "new" }] });
  const graph = chain({}, push).compile();
  await graph.invoke({ log: [{ text: "old" }] }, { thread: "t" });
  const steps = (await graph.store.read("t")).filter(({ type }) => type === "graph.step");
  expect(steps.at(-1).data.changes).toEqual([["append", ["log"], [{ text: "new" }]]]);
});
