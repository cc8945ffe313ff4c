// What one prompt optimisation gains on held-out cases, on a real llama.cpp server.
import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { llamacpp } from "../dist/src/adapters/providers/index.js";
import { optimize, PromptLibrary } from "../dist/src/core/evaluation/index.js";
import { openStore } from "../dist/targets/node/index.js";
import { bfclCases, isRight } from "./models/bfcl.mjs";
import { startLlamaCpp } from "./models/fixtures.mjs";

const MODEL = process.env.BENCH_MODEL ?? "smollm2-360m";
const BUDGET = Number(process.env.BENCH_BUDGET ?? 56);
/** Of the 50 seeded cases of the leaderboard's simple set. */
const splitAt = (index) => (index < 14 ? "train" : index < 26 ? "validation" : "test");
const START = { main: "You are a helpful assistant." };

export const subjects = ["gepa"];

export async function measure(method) {
  const cases = bfclCases()
    .filter(({ kind }) => kind === "simple_python")
    .map(({ id, question, tools, expected }, index) => ({
      id,
      input: question,
      tools: tools.map(({ schema, ...named }) => ({ ...named, parameters: schema })),
      expected,
      split: splitAt(index),
    }));
  const folder = fileURLToPath(new URL("results/", import.meta.url));
  mkdirSync(folder, { recursive: true });
  const store = await openStore(`${folder}optimize.db`);
  const server = await startLlamaCpp({ model: MODEL, contextWindow: 4096 });
  try {
    const { before, after, judgement, sections, validation, rollouts } = await optimize({
      method,
      cases,
      model: llamacpp(MODEL, { baseURL: server.baseURL }),
      library: new PromptLibrary(store, `${method} ${Date.now()}`, START),
      harness: ({ main }) => ({ system: main, temperature: 0, maxSteps: 1, maxOutputTokens: 120 }),
      scorers: {
        calls: ({ calls }, { expected }) =>
          isRight(calls, expected) || {
            score: 0,
            feedback: `It should have made this call, with one of each list of values: ${JSON.stringify(expected)}`,
          },
      },
      budget: BUDGET,
      name: `${MODEL} ${method}`,
      onProgress: ({ done, total }) => console.error(`${done}/${total}`),
    });
    console.error(JSON.stringify({ sections, validation, judgement }));
    const spelled = ({ mean, low, high }) => `${mean.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)})`;
    return {
      rollouts,
      candidates: validation.length,
      before: spelled(before),
      after: spelled(after),
      verdict: judgement.verdict,
    };
  } finally {
    await Promise.all([server.stop(), store.close()]);
  }
}

export const targets = () => [];
