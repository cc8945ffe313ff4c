import { Annotation, END, START, StateGraph } from "@langchain/langgraph";

export function cycle({ steps, write, store, durability }) {
  const log = Annotation({ reducer: (all, added) => all.concat(added), default: () => [] });
  const graph = new StateGraph(Annotation.Root({ n: Annotation(), log }))
    .addNode("work", ({ n }) => ({ n: n + 1, ...write(n) }))
    .addEdge(START, "work")
    .addConditionalEdges("work", ({ n }) => (n < steps ? "work" : END))
    .compile({ checkpointer: store });
  const configOf = (thread) => ({
    durability,
    recursionLimit: steps + 1,
    configurable: { thread_id: thread },
  });
  return {
    run: (thread) => graph.invoke({ n: 0 }, configOf(thread)),
    load: async (thread) => (await graph.getState(configOf(thread))).values,
  };
}
