// Runs a hundred threads at once under one budget, on a SQLite file, against the test's own server.
import { argv } from "node:process";
import { openaiCompatible } from "../../src/adapters/providers/index.js";
import { Agent, budget } from "../../src/index.js";
import { openStore } from "./store.js";

const [path, baseURL, name] = argv.slice(2);
const store = await openStore(path);
const agent = new Agent({
  model: openaiCompatible("m", { baseURL, price: { input: 100, output: 1000 } }),
  store,
  use: [budget({ key: "everyone", cost: 30, maxOutputTokens: 200, staleMs: 1000 })],
});
// With a key, a thread that a crash cut off goes on, and one that was done is not run again.
const runs = Array.from({ length: 100 }, (_, index) =>
  agent.run("Go", { thread: `${name}${index}`, key: "once", takeover: true }),
);
console.log(JSON.stringify((await Promise.all(runs)).map(({ status, reason }) => reason ?? status)));
await store.close();
