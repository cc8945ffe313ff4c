// What a framework costs when the model costs nothing: `fetch` answers from memory, one SSE event a chunk.
import assert from "node:assert/strict";
import { medianOf } from "./timing.mjs";

const STREAMED_CHUNKS = 20_000;

function eventsOf(id, deltas, finishReason) {
  const chunk = (choice, usage) => {
    const choices = [{ index: 0, finish_reason: null, ...choice }];
    return JSON.stringify({
      id: `reply-${id}`,
      object: "chat.completion.chunk",
      created: 1,
      model: "mock",
      choices,
      usage,
    });
  };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const last = chunk({ delta: {}, finish_reason: finishReason }, usage);
  return [...deltas.map((delta) => chunk({ delta })), last, "[DONE]"].map((data) =>
    Buffer.from(`data: ${data}\n\n`),
  );
}

function callReply(step) {
  const opening = {
    index: 0,
    id: `call_${step}`,
    type: "function",
    function: { name: "forecast", arguments: "" },
  };
  const rest = { index: 0, function: { arguments: `{"city":"city ${step}"}` } };
  return eventsOf(step, [{ role: "assistant", tool_calls: [opening] }, { tool_calls: [rest] }], "tool_calls");
}

/** A run of `steps` tool calls and then an answer in `chunks` pieces. It checks that all of that happened. */
function conversation(run, steps, chunks) {
  const answer = eventsOf("answer", Array(chunks).fill({ content: " word" }), "stop");
  const replies = [...Array.from({ length: steps }, (_, step) => callReply(step)), answer];
  return async () => {
    const counts = { requests: 0, calls: 0, chunks: 0 };
    const fetch = async () => {
      const events = replies[counts.requests++];
      let sent = 0;
      const pull = (body) => (sent < events.length ? body.enqueue(events[sent++]) : body.close());
      return new Response(new ReadableStream({ pull }), { headers: { "content-type": "text/event-stream" } });
    };
    const forecast = async () => {
      counts.calls++;
      return "sunny";
    };
    await run({
      baseURL: "http://127.0.0.1/v1",
      fetch,
      forecast,
      onText: () => counts.chunks++,
      maxSteps: steps + 1,
    });
    assert.deepEqual(counts, { requests: steps + 1, calls: steps, chunks });
  };
}

export const subjects = ["victor", "ai-sdk", "xsai"];
export const rounds = 5;

export async function measure(subject) {
  const { run } = await import(`./programs/agent-${subject}.mjs`);
  const perStep = async (steps, warmMs) =>
    (await medianOf(conversation(run, steps, 1), { runs: 9, warmMs })).cpu / steps;
  return {
    "chunks/s": (STREAMED_CHUNKS * 1000) / (await medianOf(conversation(run, 0, STREAMED_CHUNKS))).cpu,
    "ms a step of 50": await perStep(50, 4000),
    "ms a step of 200": await perStep(200, 1000),
  };
}

export const targets = ({ victor, xsai, "ai-sdk": sdk }) => [
  ["chunks/s, times xsai's", victor["chunks/s"] / xsai["chunks/s"], ">=", 1.5],
  ...["ms a step of 50", "ms a step of 200"].map((name) => [
    `${name}, share of the AI SDK's`,
    victor[name] / sdk[name],
    "<=",
    0.15,
  ]),
];
