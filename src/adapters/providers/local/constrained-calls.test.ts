import { expect, test } from "vitest";
import { z } from "zod";
import { call, collect, counted, resultsIn } from "../../../core/agent/agent.fixture.js";
import { Agent } from "../../../index.js";
import { scriptedModel } from "../../../testing/index.js";
import { constrainedCalls } from "./constrained-calls.js";

const written = (...cities) => cities.map((city) => ({ name: "forecast", arguments: { city } }));
const usage = { inputTokens: 10, outputTokens: 2, cachedTokens: undefined };

async function run(script, options) {
  const model = scriptedModel(script);
  const forecast = counted({
    name: "forecast",
    input: z.object({ city: z.string() }),
    execute: ({ city }) => city,
  });
  const events = await collect(
    new Agent({ model: constrainedCalls(model), tools: [forecast], ...options }).stream("Go"),
  );
  return { events, requests: model.requests, results: resultsIn(model.requests.at(-1)) };
}

test("an invalid call is asked for again under its schema, and only the good one is stored", async () => {
  const { events, requests, results } = await run([
    { ...call("forecast", { town: "Oslo" }), usage },
    { text: JSON.stringify(written("Oslo")[0]), usage },
    "Sunny",
  ]);
  expect(requests[1].messages).toEqual(requests[0].messages);
  expect(requests[1].output.properties).toMatchObject({
    name: { const: "forecast" },
    arguments: { required: ["city"] },
  });
  expect(results).toEqual(["Oslo"]);
  expect(events.filter(({ type }) => type === "retry")).toMatchObject([{ code: "invalid_call" }]);
  expect(events.flatMap(({ type, text }) => (type === "content" ? text : []))).toEqual(["Sunny"]);
  expect(events.at(-1).result.usage).toEqual({ inputTokens: 20, outputTokens: 4 });
});

test("several calls are asked for together", async () => {
  const calls = [{ name: "forecast", args: { city: "Oslo" } }, { name: "forecast" }];
  const { results } = await run([{ calls }, JSON.stringify(written("Oslo", "Lima")), "Sunny"]);
  expect(results).toEqual(["Oslo", "Lima"]);
});

test("calls that a missing brace ran together are asked for one by one", async () => {
  const joined =
    '{"name": "forecast", "arguments": {"city": "Oslo"}, {"name": "forecast", "arguments": {"city": "Lima"}}]';
  const { results } = await run([call("forecast", joined), JSON.stringify(written("Oslo", "Lima")), "Sunny"]);
  expect(results).toEqual(["Oslo", "Lima"]);
});

test("a call with the fields of another tool is asked for as that one", async () => {
  const book = counted({ name: "book", input: z.object({ from: z.string(), to: z.string() }) });
  const args = { from: "A", to: "B" };
  const model = scriptedModel([
    call("forecast", args),
    JSON.stringify({ name: "book", arguments: args }),
    "Booked",
  ]);
  const tools = [book, counted({ name: "forecast", input: z.object({ city: z.string() }) })];
  await new Agent({ model: constrainedCalls(model), tools }).run("Go");
  expect(book.runs).toBe(1);
});

test.each([
  ["the second try fails too", [call("forecast"), "I cannot", "Sorry"], {}, /^Invalid arguments: city/],
  ["no retry is allowed", [call("forecast"), "Sorry"], { maxRetries: 0 }, /^Invalid arguments: city/],
  ["the tool is unknown", [call("weather"), "Sorry"], {}, /^There is no tool/],
  ["coercion is enough", [call("forecast", { city: 90210 }), "Sunny"], {}, /^90210$/],
])("the first reply stands when %s", async (_, script, options, result) => {
  const { requests, results } = await run(script, options);
  expect(requests).toHaveLength(script.length);
  expect(results).toEqual([expect.stringMatching(result)]);
});
