// Whether a long thread with large tool results stays inside a small window, on real servers.
import { availableParallelism } from "node:os";
import * as z from "zod";
import { llamacpp, ollama } from "../dist/src/adapters/providers/index.js";
import { Agent, fitContext, tool } from "../dist/src/index.js";
import { startLlamaCpp, startOllama } from "./models/fixtures.mjs";
import { logFile } from "./models/logs.mjs";

const WINDOW = 4096;
const TURNS = 100;
/** Every tenth result is larger than the whole window. */
const linesOn = (day) => (day % 10 ? 3 : 400);

/** Ollama starts a thread for each core of the machine, also for those that it may not use. */
const THREADS = { options: { num_thread: availableParallelism() } };

const JOB = { type: "object", properties: { job: { type: "string", maxLength: 20 } }, required: ["job"] };
/** Left to itself, the 360M model repeats its call until the run stops, whatever the window. */
const answerAfterResult = {
  model: (request, _, next) =>
    next(request.messages.at(-1).role === "tool" ? { ...request, output: JOB } : request),
};

/** Neither model is told its window: each has to learn it from the server. */
const SERVERS = {
  "llama.cpp": {
    start: () => startLlamaCpp({ contextWindow: WINDOW }),
    model: (options) => llamacpp("any", options),
  },
  Ollama: {
    start: startOllama,
    model: (options) => ollama("plain", { ...options, providerOptions: THREADS }),
  },
};

export const subjects = Object.keys(SERVERS);

export async function measure(subject) {
  const server = await SERVERS[subject].start();
  const counts = {
    done: 0,
    "large results": 0,
    compactions: 0,
    summaries: 0,
    overflows: 0,
    results: 0,
    "largest prompt": 0,
  };
  const watched = async (url, init) => {
    const response = await fetch(url, init);
    if (!response.ok && /context/i.test(await response.clone().text())) counts.overflows++;
    return response;
  };
  let day = 1;
  const readFile = tool({
    name: "read_file",
    description: "Read a text file.",
    input: z.object({ path: z.string() }),
    effects: ["read"],
    execute: ({ path }) => logFile(path, linesOn(day)),
  });
  const model = SERVERS[subject].model({ baseURL: server.baseURL, fetch: watched });
  const chat = new Agent({
    model,
    tools: [readFile],
    use: [fitContext(), answerAfterResult],
    temperature: 0,
    maxOutputTokens: 200,
    maxSteps: 8,
  }).chat();
  try {
    for (; day <= TURNS; day++) {
      let outcome;
      for await (const event of chat.stream(`Which job does day-${day}.log name as failed?`)) {
        if (event.type === "tool_result" && event.output.length > 4 * WINDOW) counts["large results"]++;
        if (event.type === "tool_result") counts.results++;
        if (event.type === "prefix_reset") counts.compactions++;
        if (event.type === "usage" && event.parentRunId) counts.summaries++;
        if (event.type === "usage")
          counts["largest prompt"] = Math.max(counts["largest prompt"], event.usage.inputTokens);
        if (event.type === "stream_end") outcome = event.result;
      }
      if (outcome.status === "done") counts.done++;
      console.error(
        `${day}/${TURNS} ${outcome.reason ?? outcome.status}: ${outcome.text.slice(0, 50)}`,
        JSON.stringify(counts),
      );
    }
    return { window: model.contextWindow, ...counts };
  } finally {
    await server.stop();
  }
}

export const targets = (results) =>
  Object.entries(results).flatMap(([server, { done, overflows }]) => [
    [`${server}: turns done`, done, ">=", TURNS],
    [`${server}: overflows`, overflows, "<=", 0],
  ]);
