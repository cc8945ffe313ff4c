import { append, END, START, StateGraph } from "../../dist/src/index.js";

/** A one-node cycle of `steps` steps. Returns a function that runs it on a thread. */
export function cycle({ steps, write, store }) {
  const graph = new StateGraph({ reducers: { log: append } })
    .addNode("work", ({ n }) => ({ n: n + 1, ...write(n) }))
    .addEdge(START, "work")
    .addConditionalEdges("work", ({ n }) => (n < steps ? "work" : END))
    .compile({ store });
  return {
    run: async (thread) => (await graph.invoke({ n: 0 }, { thread, maxSteps: steps })).state,
    load: async (thread) => (await graph.state(thread)).state,
  };
}
