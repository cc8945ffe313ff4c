// Serves a cashier and a slow agent, with Bun's shortest limit on silence, and prints their addresses.
import { cashier } from "../../src/adapters/http/app.fixture.js";
import { createApp } from "../../src/adapters/http/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openStore } from "../node/store.js";

/** Bun checks its limit only every 4 s. */
const SLOW_MS = 9000;

const slow = { model: scriptedModel(() => Bun.sleep(SLOW_MS).then(() => "At last")) };
const urls = [{}, slow].map(async (options, index) => {
  const { fetch } = createApp({ agent: cashier(await openStore(`${index}.db`), options).agent });
  return Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 1, fetch }).url.origin;
});
console.log(JSON.stringify(await Promise.all(urls)));
