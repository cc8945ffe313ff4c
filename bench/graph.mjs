// A one-node cycle: how fast it steps, and what its history costs. Both use WAL with synchronous NORMAL.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { medianOf } from "./timing.mjs";

const openers = {
  async victor(file) {
    const store = await (await import("../dist/targets/node/index.js")).openStore(file);
    return { store, close: () => store.close() };
  },
  async langgraph(file) {
    const store = (await import("@langchain/langgraph-checkpoint-sqlite")).SqliteSaver.fromConnString(file);
    return { store, close: () => store.db.close() };
  },
};

/** What `work` measures on a new SQLite file, and how large the file and its WAL then are. */
async function onFile(subject, work) {
  const folder = mkdtempSync(join(tmpdir(), "victor-bench-"));
  const { store, close } = await openers[subject](join(folder, "graph.db"));
  const measured = await work(store);
  await close();
  const bytes = readdirSync(folder).reduce(
    (sum, file) => sum + (file.endsWith("-shm") ? 0 : statSync(join(folder, file)).size),
    0,
  );
  rmSync(folder, { recursive: true });
  return { measured, megabytes: bytes / 1e6 };
}

export const subjects = ["victor", "langgraph"];

export async function measure(subject) {
  const { cycle } = await import(`./programs/graph-${subject}.mjs`);
  let threads = 0;

  const stepRate = async (store, clock) => {
    const { run } = cycle({ steps: 1000, write: () => ({}), store });
    const timing = await medianOf(async () => assert.equal((await run(store && `${threads++}`)).n, 1000));
    return 1e6 / timing[clock];
  };
  const growth = async (steps) => {
    const write = (n) => ({ log: [{ role: "assistant", content: `${n}`.padEnd(1024, ".") }] });
    const { measured, megabytes } = await onFile(subject, async (store) => {
      const { run, load } = cycle({ steps, write, store });
      await run("t");
      return medianOf(async () => assert.equal((await load("t")).log.length, steps), { warmMs: 500 });
    });
    return { [`MB after ${steps}`]: megabytes, [`ms to load ${steps}`]: measured.cpu };
  };

  return {
    "steps/s, no store": await stepRate(undefined, "cpu"),
    "steps/s, SQLite": (await onFile(subject, (store) => stepRate(store, "wall"))).measured,
    ...(await growth(1000)),
    // LangGraph's file grows with the square of the steps, to some 50 GB here.
    ...(subject === "victor" && (await growth(10_000))),
  };
}

export const targets = ({ victor, langgraph }) => [
  [
    "steps/s with no store, times LangGraph's",
    victor["steps/s, no store"] / langgraph["steps/s, no store"],
    ">=",
    25,
  ],
  ["steps/s on SQLite, times LangGraph's", victor["steps/s, SQLite"] / langgraph["steps/s, SQLite"], ">=", 3],
  ["MB after 1,000 steps of 1 KB", victor["MB after 1000"], "<=", 1.5],
  ["space for 10 times the steps", victor["MB after 10000"] / victor["MB after 1000"], "<=", 12],
  ["time to load 10 times the steps", victor["ms to load 10000"] / victor["ms to load 1000"], "<=", 15],
];
