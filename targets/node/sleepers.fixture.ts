// A process that puts threads to sleep, or wakes them: node main.js <file> <sleep | wake> [<count>].
import process from "node:process";
import { END, START, StateGraph } from "../../src/index.js";
import { openStore } from "./store.js";

const [file, job, count] = process.argv.slice(2);
const store = await openStore(file);
const [woken, read] = [[], new Set()];
const counting = { ...store, read: (thread, range) => read.add(thread) && store.read(thread, range) };
const graph = new StateGraph()
  .addNode("nap", async ({ ms }, ctx) => {
    await ctx.sleep(ms);
    woken.push(ctx.thread);
  })
  .addEdge(START, "nap")
  .addEdge("nap", END)
  .compile({ store: counting });

if (job === "sleep") {
  // One in a hundred is due after a day, and the others after a week.
  for (let number = 0; number < Number(count); number++)
    await graph.invoke({ ms: (number % 100 ? 7 : 1) * 86_400_000 }, { thread: `t${number}` });
} else {
  const now = Date.now;
  Date.now = () => now() + Number(count) * 86_400_000;
  await graph.wake();
}
const timers = process.getActiveResourcesInfo().filter((name) => name === "Timeout").length;
await store.close();
console.log(JSON.stringify({ woken, read: read.size, timers }));
