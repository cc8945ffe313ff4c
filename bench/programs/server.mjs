// The server of bench/server.mjs. Each turn calls a tool, and then streams 40 words.
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { createApp } from "../../dist/src/adapters/http/index.js";
import { Agent, tool } from "../../dist/src/index.js";
import { openStore } from "../../dist/targets/node/index.js";

const [path, wave] = process.argv.slice(2);
const usage = { inputTokens: 0, outputTokens: 0 };
let [atOnce, mostAtOnce, gate] = [0, 0, Promise.withResolvers()];

const model = {
  provider: "mock",
  id: "mock",
  async generate({ messages }, { onDelta }) {
    if (messages.length === 1)
      return {
        parts: [{ type: "tool_call", id: "c", name: "look", arguments: "{}" }],
        finish: "stop",
        usage,
      };
    // No answer begins until the whole wave is here, so that all of them stream at the same time.
    const { promise, resolve } = gate;
    mostAtOnce = Math.max(mostAtOnce, ++atOnce);
    if (atOnce === Number(wave)) gate = resolve() ?? Promise.withResolvers();
    await promise;
    const words = [messages[0].parts[0].text, ...Array(39).keys()].map((word) => `${word} `);
    for (const word of words) onDelta("content", await sleep(20, word));
    atOnce--;
    return { parts: [{ type: "text", text: words.join("") }], finish: "stop", usage };
  },
};
const look = tool({ name: "look", description: "", execute: () => "seen" });
const app = createApp({ agent: new Agent({ model, tools: [look], store: await openStore(path) }) });
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => process.send(port));

process.on("message", async () => {
  // The database's statements are freed a turn after they are collected.
  for (let pass = 0; pass < 2; pass++) await sleep(100, globalThis.gc());
  const { heapUsed, rss } = process.memoryUsage();
  process.send({ mostAtOnce, heap: heapUsed / 1e6, rss: rss / 1e6 });
});
