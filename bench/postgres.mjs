// The one-node cycle of graph.mjs on a Postgres server of its own, which syncs each commit to the disk.
import assert from "node:assert/strict";
import { tsImport } from "tsx/esm/api";
import { medianOf } from "./timing.mjs";

const { startPostgres } = await tsImport("../targets/node/postgres/server.fixture.ts", import.meta.url);
const [STEPS, AT_ONCE] = [500, 10];

const openers = {
  async victor(url) {
    const store = await (await import("../dist/src/adapters/postgres/index.js")).openStore(url);
    return { store, close: () => store.close() };
  },
  async langgraph(url) {
    const store = (await import("@langchain/langgraph-checkpoint-postgres")).PostgresSaver.fromConnString(
      url,
    );
    await store.setup();
    return { store, close: () => store.end() };
  },
};

/** By default LangGraph begins a step before the one before it is stored. With "sync" it waits, as we do. */
export const subjects = ["victor", "langgraph", "langgraph sync"];
export const rounds = 3;

export async function measure(name) {
  const [subject, durability] = name.split(" ");
  const { cycle } = await import(`./programs/graph-${subject}.mjs`);
  const postgres = await startPostgres([]);
  try {
    const { store, close } = await openers[subject](postgres.url);
    let threads = 0;
    async function stepRate(count) {
      const { run } = cycle({ steps: STEPS / count, write: () => ({}), store, durability });
      const once = async () => assert.equal((await run(`${threads++}`)).n, STEPS / count);
      const { wall } = await medianOf(() => Promise.all(Array.from({ length: count }, once)), {
        warmMs: 1000,
      });
      return (1000 * STEPS) / wall;
    }
    const rates = {
      "one thread, steps/s": await stepRate(1),
      [`${AT_ONCE} threads, steps/s`]: await stepRate(AT_ONCE),
    };
    await close();
    return rates;
  } finally {
    await postgres.stop();
  }
}

export const targets = ({ victor, langgraph }) =>
  Object.keys(victor).map((name) => [`${name}, times LangGraph's`, victor[name] / langgraph[name], ">=", 2]);
