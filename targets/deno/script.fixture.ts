// A Deno script that does what its arguments say, and prints the outcome or the error as JSON.

import { Agent, deleteThread, importThread } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { askRealModel, payingAgent } from "../suite/agents.fixture.js";
import { localFiles, localShell, openStore } from "./index.js";

const [action, engine, path, argument] = Deno.args;

async function withStore(work) {
  const store = await openStore(path, { engine });
  return work(store).finally(store.close);
}

async function approve(store, thread) {
  const agent = payingAgent(store, `Deno on ${engine}`);
  const { interrupts } = await agent.state(thread);
  return agent.resume(thread, { [interrupts[0].id]: { approved: true } });
}

async function count({ records }) {
  for (let times = 0; times < 100; times++) await records.update("n", "k", (total = 0) => total + 1);
  return {};
}

/** Threads that grow in turn make SQLite move rows between pages. It deletes those with odd numbers. */
async function erase(store) {
  const agent = new Agent({ model: scriptedModel(() => "Noted"), store });
  const threads = Array.from({ length: 400 }, (_, index) => `${index % 2 ? "gone" : "kept"}-${index}`);
  for (let round = 0; round < 2; round++) {
    for (const [index, thread] of threads.entries())
      await agent.run(`${thread} `.repeat(1 + ((index * 37 + round * 11) % 40)), { thread });
  }
  await Promise.all(threads.filter((_, index) => index % 2).map((thread) => deleteThread(store, thread)));
  return { messages: (await agent.state("kept-0")).messages.length };
}

const ACTIONS = {
  erase: () => withStore(erase),
  pause: () =>
    withStore((store) =>
      payingAgent(store, "").run("Pay", { thread: argument, metadata: { customer: "Ada" } }),
    ),
  approve: () => withStore((store) => approve(store, argument)),
  import: () => withStore(async (store) => approve(store, await importThread(store, argument))),
  count: () => withStore(count),
  ask: () => withStore((store) => askRealModel(store, argument)),
  files: async () => {
    await localFiles("work").write("a", "text");
    return localFiles("work").list(".");
  },
  shell: () => localShell("work").run("true"),
};
console.log(JSON.stringify(await ACTIONS[action]().catch(({ code, message }) => ({ code, message }))));
