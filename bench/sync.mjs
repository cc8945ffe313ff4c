// What a sync costs once 10,000 threads are in step, and what encryption adds to a turn.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { createApp } from "../dist/src/adapters/http/index.js";
import { encrypted, sync } from "../dist/src/adapters/sync/index.js";
import { Agent, tool } from "../dist/src/index.js";
import { scriptedModel } from "../dist/src/testing/index.js";
import { openStore } from "../dist/targets/node/index.js";
import { timed } from "./timing.mjs";

const THREADS = 10_000;
const [TURNS_A_THREAD, WARM_UP_THREADS, TIMED_THREADS] = [20, 30, 150];
const sentences = (count) => "The ferry to Tromsø leaves at nine, if the wind allows. ".repeat(count);

/** A turn has a question, one call with 1 kB of result, and an answer of 500 characters. */
function agentOn(store) {
  const look = tool({
    name: "look",
    description: "Looks it up",
    effects: ["read"],
    execute: () => sentences(18),
  });
  const script = scriptedModel(({ messages }) =>
    messages.at(-1).role === "user" ? { calls: [{ name: "look" }] } : sentences(9),
  );
  const generate = (...args) => script.generate(...args).finally(() => script.requests.splice(0));
  return new Agent({ store, tools: [look], model: { ...script, generate } });
}

/** The processor time of a turn in each store. They take turns, since the machine's speed drifts. */
async function turnTimes(...stores) {
  const [agents, sums] = [stores.map(agentOn), stores.map(() => 0)];
  for (let thread = -WARM_UP_THREADS; thread < TIMED_THREADS; thread++)
    for (const [index, agent] of agents.entries()) {
      const { cpu } = await timed(async () => {
        for (let turn = 0; turn < TURNS_A_THREAD; turn++)
          await agent.run(sentences(2), { thread: `t${thread}` });
      });
      if (thread >= 0) sums[index] += cpu;
    }
  return sums.map((sum) => sum / (TURNS_A_THREAD * TIMED_THREADS));
}

async function syncCosts(open, hubStore) {
  const server = serve({
    fetch: createApp({ store: hubStore, sync: true }).fetch,
    hostname: "127.0.0.1",
    port: 0,
    overrideGlobalObjects: false,
  });
  await once(server, "listening");
  async function measured(store) {
    const cost = { requests: 0, bytes: 0 };
    async function counting(url, init) {
      const response = await fetch(url, init);
      cost.requests++;
      cost.bytes += Buffer.byteLength(init.body) + (await response.clone().arrayBuffer()).byteLength;
      return response;
    }
    const { wall } = await timed(() =>
      sync(store, `http://127.0.0.1:${server.address().port}`, { fetch: counting }),
    );
    return { ...cost, wall };
  }

  const [first, second] = [await open("first.db"), await open("second.db")];
  const agent = agentOn(first);
  for (let index = 0; index < THREADS; index++) await agent.run(sentences(2), { thread: `t${index}` });
  const [up, down] = [await measured(first), await measured(second)];
  for (const store of [first, second]) await measured(store);

  const before = (await first.read("t7")).length;
  await agent.run(sentences(2), { thread: "t7" });
  const turnBytes = Buffer.byteLength(JSON.stringify(await first.read("t7", { from: before })));
  const [sent, received] = [await measured(first), await measured(second)];
  assert.deepEqual(
    [await second.read("t7"), (await second.list()).length],
    [await first.read("t7"), THREADS],
  );
  server.close().closeAllConnections();
  return {
    "first upload, s": up.wall / 1000,
    "first download, s": down.wall / 1000,
    "turn's bytes": turnBytes,
    requests: Math.max(sent.requests, received.requests),
    "bytes to send it": sent.bytes,
    "bytes to receive it": received.bytes,
    "ms to sync it": Math.max(sent.wall, received.wall),
  };
}

export const subjects = ["in the clear", "encrypted"];

export async function measure(subject) {
  const folder = mkdtempSync(join(tmpdir(), "victor-bench-"));
  const plain = (name) => openStore(join(folder, name));
  const open =
    subject === "encrypted"
      ? async (name) => encrypted(await plain(name), { passphrase: "seven otters" })
      : plain;
  try {
    const [own, clear] = await turnTimes(await open("turns.db"), await plain("clear.db"));
    return {
      "ms a turn": own,
      "over one in the clear": own / clear,
      ...(await syncCosts(open, await plain("hub.db"))),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const targets = (results) => [
  [
    "a turn's processor time, encrypted over in the clear",
    results.encrypted["over one in the clear"],
    "<=",
    1.5,
  ],
  ...Object.entries(results).flatMap(([subject, row]) => [
    [`${subject}: requests for a turn`, row.requests, "<=", 3],
    [
      `${subject}: bytes for a turn`,
      Math.max(row["bytes to send it"], row["bytes to receive it"]),
      "<=",
      2 * row["turn's bytes"] + 2000,
    ],
  ]),
];
