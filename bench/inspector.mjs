// What the inspector's first page and its plots take with 1,000 and with 100,000 threads in a SQLite file.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createApp } from "../dist/src/adapters/http/index.js";
import { inspector } from "../dist/src/adapters/inspector/index.js";
import { Agent, memoryStore, tool } from "../dist/src/index.js";
import { scriptedModel } from "../dist/src/testing/index.js";
import { openStore } from "../dist/targets/node/index.js";
import { timed } from "./timing.mjs";

const MONTH_MS = 30 * 86_400_000;
const [TURNS, THREADS_AN_OWNER, RUNS] = [2, 10, 15];
const REQUESTS = {
  "first page": "threads",
  "a day by model": "figures?span=day&by=model",
  "a week by tool": "figures?span=week&by=tool",
  "a month by owner": "figures?span=month&by=owner",
  Prometheus: "metrics",
};

/** A turn has a question, one call and an answer. */
function agentOn(store, id = "a") {
  const look = tool({
    name: `look_${id}`,
    description: "Looks it up",
    effects: ["read"],
    execute: () => "At nine. ".repeat(50),
  });
  const usage = { inputTokens: 900, outputTokens: 40, cachedTokens: 700, cost: 0.001 };
  const model = scriptedModel(({ messages }) => ({
    usage,
    ...(messages.at(-1).role === "user" ? { calls: [{ name: look.name }] } : { text: "It leaves at nine." }),
  }));
  return new Agent({ store, tools: [look], model: { ...model, id } });
}

/** Stores threads that three agents ran, each with ids and an owner of its own, spread over a month. */
async function fill(store, count) {
  const patterns = [];
  for (const id of ["a", "b", "c"]) {
    const agent = agentOn(memoryStore(), id);
    for (let turn = 0; turn < TURNS; turn++) await agent.run("When does the ferry leave?", { thread: "t" });
    patterns.push(await agent.store.read("t"));
  }
  const start = Date.now() - MONTH_MS;
  for (let index = 0; index < count; index++) {
    const [owner, at] = [
      `owner${index % (count / THREADS_AN_OWNER)}`,
      start + Math.floor((index * MONTH_MS) / count),
    ];
    const entries = patterns[index % patterns.length].map((entry, position) => ({
      ...{ ...entry, at },
      ...(entry.type === "run.start" && { data: { ...entry.data, owner, id: `${index}.${position}` } }),
    }));
    await store.lease(`${owner}/t${index}`, { epoch: "e", ttlMs: 60_000 });
    await store.append(`${owner}/t${index}`, {
      epoch: "e",
      position: 0,
      entries,
      status: "done",
      release: true,
      times: { createdAt: at, updatedAt: at },
    });
  }
}

export const subjects = ["1000", "100000"];

export async function measure(subject) {
  const folder = mkdtempSync(join(tmpdir(), "victor-bench-"));
  const [store, count] = [await openStore(join(folder, "threads.db")), Number(subject)];
  try {
    await fill(store, count);
    let longestRead = 0;
    const read = async (...args) => {
      const entries = await store.read(...args);
      longestRead = Math.max(longestRead, entries.length);
      return entries;
    };
    // The signal keeps the server from looking for crashed runs, which are read too.
    const app = createApp({ store: { ...store, read }, inspect: inspector(), signal: AbortSignal.abort() });
    const get = async (path) => (await app.request(`/inspect/${path}`)).text();
    const figures = { "first page, with no index, ms": (await timed(() => get("threads"))).wall };
    const building = await timed(async () => {
      while (JSON.parse(await get("figures")).isBehind);
    });
    figures["making the index, s"] = (building.wall + figures["first page, with no index, ms"]) / 1000;
    assert.equal(JSON.parse(await get("figures?span=all")).total.modelCalls, 2 * TURNS * count);

    longestRead = 0;
    const [latest] = await store.list({ limit: 1 });
    for (const [name, path] of Object.entries(REQUESTS)) {
      const times = [];
      for (let run = 0; run < RUNS; run++) {
        // The store is in use, so each request has a new turn to read.
        await agentOn(store).run("And back?", { thread: latest.thread });
        times.push((await timed(() => get(path))).wall);
      }
      figures[`${name}, ms`] = times.sort((a, b) => a - b)[RUNS >> 1];
    }
    figures["a filter that nothing fits, s"] =
      (
        await timed(async () => {
          for (let after = ""; after !== undefined; )
            after = JSON.parse(
              await get(`threads?error=any${after && `&after=${encodeURIComponent(after)}`}`),
            ).next;
        })
      ).wall / 1000;
    return { ...figures, "most entries in one read": longestRead };
  } finally {
    await store.close();
    rmSync(folder, { recursive: true });
  }
}

export const targets = (results) =>
  Object.keys(REQUESTS).map((name) => [
    `${name}, times as long`,
    results[100_000][`${name}, ms`] / results[1000][`${name}, ms`],
    "<=",
    3,
  ]);
