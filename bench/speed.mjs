// Tokens a second of the embedded model, beside llama-bench on the same file. LLAMA_BENCH names that program.
import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { embedded } from "../dist/targets/node/index.js";
import { modelFile } from "./models/fixtures.mjs";

const REPLY_TOKENS = 96;
/** The setting of llama-bench in each turn, by the tokens of context. */
const FLASH_ATTENTION = { 500: [0, 1, 0], 3000: [0, 1] };
const TOOLS = [
  {
    name: "get_weather_forecast",
    description: "The weather forecast for a city",
    parameters: {
      type: "object",
      properties: { city: { type: "string" }, number_of_days: { type: "integer" } },
      required: ["city", "number_of_days"],
    },
  },
];

export const subjects = ["smollm2-1.7b", "smollm3-3b"].flatMap((name) => [`${name}, 500`, `${name}, 3000`]);

/** The first token ends the prefill, and the rate of writing is that of the tokens after it. */
async function timed(model, text, more) {
  const request = {
    messages: [{ role: "user", parts: [{ type: "text", text }] }],
    tools: [],
    temperature: 0,
    ...more,
  };
  const began = performance.now();
  let first;
  const call = { conversation: "speed", signal: new AbortController().signal };
  const reply = await model.generate(request, { ...call, onDelta: () => (first ??= performance.now()) });
  return { ...reply, firstMs: first - began, ms: performance.now() - began };
}

async function ours(path, context) {
  const model = embedded(path, { checkpoints: 0 });
  const { inputTokens: around } = (await timed(model, "Hi", { maxOutputTokens: 2 })).usage;
  const words = " one two three four".repeat((context - around - 16) / 4);
  const story = await timed(model, `${words}\nIgnore that, and tell a long story about a fox.`, {
    maxOutputTokens: REPLY_TOKENS,
  });
  const row = {
    prefill: ((story.usage.inputTokens - story.usage.cachedTokens) / story.firstMs) * 1000,
    generation: ((story.usage.outputTokens - 1) / (story.ms - story.firstMs)) * 1000,
  };
  if (context === 500) {
    // The second time, the prompt is in the cache, so all of the time goes to writing the call.
    const ask = () => timed(model, "Get the weather forecast for Oslo for 3 days.", { tools: TOOLS });
    const { parts, usage, ms } = await ask().then(ask);
    if (parts.at(-1)?.type !== "tool_call")
      throw new Error(`The model made no call: ${JSON.stringify(parts)}`);
    row.call = (usage.outputTokens / ms) * 1000;
  }
  await model.close();
  return row;
}

function theirs(path, context, flashAttention) {
  if (!process.env.LLAMA_BENCH)
    throw new Error("Set LLAMA_BENCH to a llama-bench that was built for this machine.");
  const rate = (settings) => {
    const args = `-t ${availableParallelism()} -fa ${flashAttention} -r 1 -o json ${settings}`.split(" ");
    const options = { stdio: ["ignore", "pipe", "ignore"] };
    return JSON.parse(execFileSync(process.env.LLAMA_BENCH, ["-m", path, ...args], options))[0].avg_ts;
  };
  return {
    "llama-bench, prefill": rate(`-p ${context} -n 0 --no-warmup`),
    "llama-bench, generation": rate(`-p 0 -n ${REPLY_TOKENS} -d ${context}`),
  };
}

/** A machine's pace drifts, so the two take turns, as many times each. Each figure is the best of its runs. */
export async function measure(subject) {
  const [name, context] = subject.split(", ");
  const path = await modelFile(name);
  const best = {};
  for (const flashAttention of FLASH_ATTENTION[context]) {
    const row = { ...(await ours(path, Number(context))), ...theirs(path, context, flashAttention) };
    console.error(`With its flash attention at ${flashAttention}:`, JSON.stringify(row));
    for (const [column, rate] of Object.entries(row)) best[column] = Math.max(best[column] ?? 0, rate);
  }
  return best;
}

export const targets = (results) =>
  Object.entries(results).flatMap(([subject, row]) => [
    [`${subject}: prefill`, row.prefill / row["llama-bench, prefill"], ">=", 0.95],
    [`${subject}: generation`, row.generation / row["llama-bench, generation"], ">=", 0.95],
    ...(row.call ? [[`${subject}: a call`, row.call / row["llama-bench, generation"], ">=", 1]] : []),
  ]);
