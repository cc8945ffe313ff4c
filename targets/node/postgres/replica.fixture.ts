// One server of several: node main.js <database> <the test's server> [listenUrl]. It prints its port.
import process from "node:process";
import { serve } from "@hono/node-server";
import { createApp } from "../../../src/adapters/http/index.js";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { sleep } from "../../../src/core/async.js";
import { Agent, tool } from "../../../src/index.js";

const [database, observer, listenUrl] = process.argv.slice(2);
/** The test counts these, and may hold back its answer. */
const tell = async (what, thread, signal) =>
  (await fetch(`${observer}/${what}/${thread}/${process.pid}`, { signal })).text();

const pay = tool({ name: "pay", description: "Pays", execute: (_, { thread }) => tell("pay", thread) });
const model = {
  provider: "test",
  id: "slow",
  async generate({ messages }, { onDelta, signal, thread }) {
    const usage = { inputTokens: 1, outputTokens: 1 };
    if (messages.at(-1).role === "user")
      return { parts: [{ type: "tool_call", id: "", name: "pay", arguments: "{}" }], finish: "stop", usage };
    const words = ["It ", "is ", "paid, ", "in ", `${"é".repeat(thread === "long" ? 20_000 : 1)} `, "full."];
    for (const [index, word] of words.entries()) {
      if (index === 3) await tell("halfway", thread, signal);
      onDelta("content", word);
      await sleep(20, signal);
    }
    return { parts: [{ type: "text", text: words.join("") }], finish: "stop", usage };
  },
};
const store = await openStore(database, { listenUrl });
const app = createApp({ agent: new Agent({ model, tools: [pay], store }) });
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false }, ({ port }) =>
  process.send(port),
);
process.on("SIGTERM", () =>
  app
    .handOver({ graceMs: 60_000 })
    .then(() => sleep(200))
    .then(() => process.exit()),
);
