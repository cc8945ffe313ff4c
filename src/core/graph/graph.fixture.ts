import { append, END, START, StateGraph } from "../../index.js";

export const logging = () => new StateGraph({ reducers: { log: append } });

export const says = (text) => () => ({ log: [text] });

/** Counts `n` up to `limit`, one step at a time. */
export const counter = (limit) =>
  logging()
    .addNode("work", ({ n }) => ({ n: n + 1, log: [n] }))
    .addEdge(START, "work")
    .addConditionalEdges("work", ({ n }) => (n < limit ? "work" : END));
