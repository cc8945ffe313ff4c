// One turn of a long thread, by an agent or a graph that is made afresh. It runs on Node and in workerd.
import { Agent, START, StateGraph, tool } from "../../dist/src/index.js";

const words = (count, seed) =>
  Array.from({ length: count }, (_, index) => `word${(seed + index) % 97}`).join(" ");

/** Answers at once. With `callsTool`, it first looks something up. */
function modelOf(callsTool) {
  const generate = async ({ messages, tools }) => {
    const looks = callsTool && tools.length > 0 && messages.at(-1).role === "user";
    const part = looks
      ? { type: "tool_call", id: "", name: "look", arguments: "{}" }
      : { type: "text", text: callsTool ? words(30, messages.length) : "Yes." };
    return { parts: [part], finish: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
  };
  return { provider: "mock", id: "mock", contextWindow: 8192, generate };
}

/** Each takes the turn of that number, and resolves with its result. */
export const TURNS = {
  "agent with a tool"(store, turn) {
    const look = tool({ name: "look", description: "Looks", execute: () => words(100, turn) });
    return new Agent({ model: modelOf(true), tools: [look], store }).run(words(20, turn), { thread: "t" });
  },
  "agent with short messages": (store, turn) =>
    new Agent({ model: modelOf(false), store }).run(`Is ${turn} a number?`, { thread: "t" }),
  graph: (store, turn) =>
    new StateGraph()
      .addNode("count", ({ total = 0 }) => ({ total: total + 1, note: words(100, turn) }))
      .addEdge(START, "count")
      .compile({ store })
      .invoke({ turn }, { thread: "t" }),
};
