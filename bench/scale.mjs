// The same work at a usual size and at ten times that, on a SQLite file.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Agent, append, START, StateGraph, tool } from "../dist/src/index.js";
import { openStore } from "../dist/targets/node/index.js";
import { medianOf, timed } from "./timing.mjs";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const heapMb = () => (collect() ?? process.memoryUsage().heapUsed) / 1e6;

/** Calls a tool until the thread has `messages`, and then answers. It never reads the prompt, so its cost is not counted. */
function agentOn(store, messages, atEnd = () => {}) {
  const generate = async ({ messages: { length } }) => {
    const isLast = length >= messages - 1;
    if (isLast) atEnd();
    const call = { type: "tool_call", id: `c${length}`, name: "look", arguments: `{"at":${length}}` };
    return { parts: [isLast ? { type: "text", text: "Done." } : call], finish: "stop", usage: {} };
  };
  const look = tool({ name: "look", description: "Looks", execute: () => "word ".repeat(40) });
  return new Agent({
    model: { provider: "mock", id: "mock", generate },
    tools: [look],
    store,
    maxSteps: messages,
  });
}

/** Each does the work of `size`, calls `atPeak` when it holds the most, and returns what to time afterwards. */
const WORK = {
  async "messages in a thread"(store, size, atPeak) {
    const agent = agentOn(store, size, atPeak);
    assert.equal((await agent.run("Go", { thread: "t" })).status, "done");
    return async () => assert.equal((await agent.state("t")).messages.length, size);
  },
  async "threads in a store"(store, size, atPeak) {
    const agent = agentOn(store, 2);
    for (let index = 0; index < size; index++) await agent.run("Go", { thread: `${(index * 7919) % size}` });
    atPeak();
    return async () => {
      assert.equal((await store.list({ limit: 50 })).length, 50);
      assert.equal((await store.list({ status: "paused" })).length, 0);
      assert.equal((await agent.state("7")).text, "Done.");
    };
  },
  async "branches of a fan-out"(store, size, atPeak) {
    const graph = new StateGraph({ reducers: { results: append } })
      .addNode("work", async ({ index }) => ({ results: [`${index} ${"word ".repeat(40)}`] }))
      .addNode("join", () => void atPeak())
      .addConditionalEdges(START, () =>
        Array.from({ length: size }, (_, index) => ({ node: "work", input: { index } })),
      )
      .addEdge("work", "join")
      .compile({ store });
    await graph.invoke({ results: [] }, { thread: "t" });
    return async () => assert.equal((await graph.state("t")).state.results.length, size);
  },
};
const USUAL = { "messages in a thread": 1000, "threads in a store": 10_000, "branches of a fan-out": 100 };

async function onFile(work) {
  const folder = mkdtempSync(join(tmpdir(), "victor-bench-"));
  const store = await openStore(join(folder, "scale.db"));
  try {
    return await work(store);
  } finally {
    await store.close();
    rmSync(folder, { recursive: true });
  }
}

async function measureAt(subject, size) {
  const [before, work] = [heapMb(), WORK[subject]];
  let [peak, read, collecting] = [0, undefined, 0];
  const atPeak = () => {
    const start = process.cpuUsage();
    peak = heapMb();
    const { user, system } = process.cpuUsage(start);
    collecting = (user + system) / 1000;
  };
  return onFile(async (store) => {
    const { cpu } = await timed(async () => {
      read = await work(store, size, atPeak);
    });
    return { ms: cpu - collecting, mb: peak - before, read: (await medianOf(read, { warmMs: 300 })).cpu };
  });
}

export const subjects = Object.keys(WORK);

export async function measure(subject) {
  const size = USUAL[subject];
  await onFile((store) => WORK[subject](store, Math.min(2000, size * 10), () => {})); // for the compiler
  const [usual, large] = [await measureAt(subject, size), await measureAt(subject, size * 10)];
  return {
    size,
    "ms to run": usual.ms,
    "ms to run 10x": large.ms,
    "ms to read": usual.read,
    "ms to read 10x": large.read,
    "MB of heap": usual.mb,
    "MB of heap 10x": large.mb,
  };
}

export const targets = (results) =>
  Object.entries(results).flatMap(([subject, row]) =>
    ["ms to run", "ms to read"].map((name) => [
      `${name} 10 times the ${subject}`,
      row[`${name} 10x`] / row[name],
      "<=",
      15,
    ]),
  );
