// What a real llama.cpp server's KV cache saves: within a thread, and across a restart.
import assert from "node:assert/strict";
import { mkdtemp, readdir, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { llamacpp } from "../dist/src/adapters/providers/index.js";
import { Agent, memoryStore, tool } from "../dist/src/index.js";
import { startLlamaCpp } from "./models/fixtures.mjs";
import { logFile } from "./models/logs.mjs";

const MODEL = "smollm2-1.7b";
const HISTORY_TOKENS = 3000;
const STEPS = 20;

export const subjects = ["victor"];

const readFile = tool({
  name: "read_file",
  description: "Read a text file.",
  input: z.object({ path: z.string() }),
  effects: ["read"],
  execute: ({ path }) => logFile(path, 7),
});

export async function measure() {
  const folder = await mkdtemp(join(tmpdir(), "victor-slots-"));
  const store = memoryStore();
  const settings = { model: MODEL, contextWindow: 8192, args: ["--slot-save-path", folder] };
  let server = await startLlamaCpp(settings);
  const agentWith = (options) =>
    new Agent({
      model: llamacpp(MODEL, { baseURL: server.baseURL, ...options }),
      tools: [readFile],
      store,
      temperature: 0,
    });
  const restart = async () => {
    await server.stop();
    server = await startLlamaCpp(settings);
  };
  try {
    const agent = agentWith();
    const steps = await grow(agent);
    await agent.options.model.close();
    const files = await readdir(folder);
    assert.equal(files.length, 1);
    const { size } = await stat(join(folder, files[0]));
    const copy = await agent.fork("t");

    await restart();
    const warmMs = await firstTokenMs(agentWith(), "t");
    await restart();
    const coldMs = await firstTokenMs(agentWith({ checkpoints: 0 }), copy);

    const counted = steps.slice(0, STEPS);
    const sum = (list) => list.reduce((total, value) => total + value, 0);
    const sent = counted.slice(0, -1).map(({ inputTokens }) => inputTokens);
    const served = sent.map((tokens, index) => Math.min(counted[index + 1].cachedTokens, tokens));
    return {
      "% from cache": (100 * sum(served)) / sum(sent),
      "tokens of history": steps.at(-1).inputTokens,
      "MB saved": size / 1e6,
      "s cold": coldMs / 1000,
      "s restored": warmMs / 1000,
    };
  } finally {
    await server.stop();
    await rm(folder, { recursive: true });
  }
}

/** Asks about one file after another. Returns the usage of each step. */
async function grow(agent) {
  const steps = [];
  for (let day = 1; steps.length < STEPS || steps.at(-1).inputTokens < HISTORY_TOKENS; day++) {
    for await (const event of agent.stream(`Which job failed in day-${day}.log?`, { thread: "t" })) {
      if (event.type === "usage") steps.push(event.usage);
    }
    console.error(`${steps.length} steps, ${steps.at(-1).inputTokens} tokens`);
  }
  return steps;
}

/** From the call to the end of a reply of one token, with the probe and the restore. */
async function firstTokenMs({ options }, thread) {
  const startedAt = performance.now();
  const { usage } = await new Agent({ ...options, maxOutputTokens: 1 }).run("Thanks.", { thread });
  assert.equal(usage.outputTokens, 1);
  return performance.now() - startedAt;
}

export const targets = ({ victor }) => [
  ["% of the tokens already sent that came from the cache", victor["% from cache"], ">=", 99],
  ["times sooner to the first token", victor["s cold"] / victor["s restored"], ">=", 25],
];
