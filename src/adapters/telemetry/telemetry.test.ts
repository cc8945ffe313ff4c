import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import { Agent, agentTool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { telemetry } from "./index.js";

async function spansOf(options = {}, runOptions = {}) {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    "test",
  );
  const helper = agentTool(
    new Agent({ model: scriptedModel([new Error("private failure")]), maxRetries: 0 }),
    { name: "help", description: "" },
  );
  const model = scriptedModel([
    { calls: [{ name: "help", args: { task: "private task" } }] },
    { text: "private answer", usage: { inputTokens: 9, outputTokens: 2, cachedTokens: 4 } },
  ]);
  await new Agent({ model, tools: [helper], use: [telemetry({ tracer, name: "desk", ...options })] }).run(
    "private question",
    { thread: "t", ...runOptions },
  );
  return exporter.getFinishedSpans();
}

test("spans nest as the work does, with the conventions' names", async () => {
  const spans = await spansOf();
  const parentOf = (span) =>
    spans.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId)?.name;
  expect(spans.map((span) => [span.name, parentOf(span), span.attributes["error.type"]])).toEqual([
    ["chat script", "invoke_agent desk", undefined],
    ["chat script", "invoke_agent", "model_failed"],
    ["invoke_agent", "execute_tool help", "model_failed"],
    ["execute_tool help", "invoke_agent desk", "tool_error"],
    ["chat script", "invoke_agent desk", undefined],
    ["invoke_agent desk", undefined, undefined],
  ]);
  expect(spans[4].attributes).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.conversation.id": "t",
    "gen_ai.usage.input_tokens": 9,
    "gen_ai.usage.cache_read.input_tokens": 4,
    "gen_ai.response.finish_reasons": ["stop"],
  });
});

test("content is recorded only on request, and never of a local-only thread", async () => {
  const recorded = async (...args) =>
    JSON.stringify(
      (await spansOf(...args)).map(({ attributes, status, events }) => [attributes, status, events]),
    );
  expect(await recorded()).not.toContain("private");
  expect(await recorded({ captureContent: true }, { localOnly: true })).not.toContain("private");
  expect(await recorded({ captureContent: true })).toMatch(/private question.*private task.*private answer/);
});
