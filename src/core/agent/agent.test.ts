import * as v from "valibot";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Agent, AgentBuilder, jsonSchema, memoryStore, tool, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted, resultsIn } from "./agent.fixture.js";

const weather = tool({
  name: "weather",
  description: "Forecast",
  input: z.object({ city: z.string() }),
  effects: ["read"],
  execute: ({ city }) => `sunny in ${city}`,
});

test("calls a tool, then answers, and sums the usage", async () => {
  const model = scriptedModel([
    { ...call("weather", { city: "Oslo" }), usage: { inputTokens: 10, outputTokens: 2 } },
    { text: "Sunny.", usage: { inputTokens: 20, outputTokens: 3, cachedTokens: 12 } },
  ]);
  const result = await new Agent({ model, tools: [weather] }).run("Oslo?", { thread: "t" });
  expect(result).toEqual({
    status: "done",
    text: "Sunny.",
    thread: "t",
    interrupts: [],
    usage: { inputTokens: 30, outputTokens: 5, cachedTokens: 12 },
  });
  expect(resultsIn(model.requests[1])).toEqual(["sunny in Oslo"]);
});

test("prices cached input apart", async () => {
  const usage = { inputTokens: 1000, outputTokens: 100, cachedTokens: 600 };
  const model = {
    ...scriptedModel([{ text: "Hi", usage }]),
    price: { input: 10, output: 30, cachedInput: 1 },
  };
  expect((await new Agent({ model }).run("Hi")).usage.cost).toBeCloseTo(0.0076);
});

test("a model is told an integer's own bounds, and not those of its type", async () => {
  const schema = z.object({ maximum: z.int(), days: z.array(z.int().min(1)) });
  const properties = {
    maximum: { type: "integer" },
    days: { type: "array", items: { type: "integer", minimum: 1 } },
  };
  const model = scriptedModel(['{"maximum": 2, "days": []}']);
  await new Agent({ model, tools: [counted({ name: "plan", input: schema })] }).run("Plan", {
    output: schema,
  });
  const [{ tools, messages }] = model.requests;
  expect(tools[0].parameters.properties).toEqual(properties);
  expect(messages[0].parts[1].text).toContain(JSON.stringify(properties));
});

describe.each([
  ["zod", z.object({ days: z.number().int().min(1) })],
  [
    "valibot",
    v.object({
      days: v.pipe(
        v.number(),
        v.integer(),
        v.minValue(1),
        v.check(() => true),
      ),
    }),
  ],
  [
    "JSON Schema",
    jsonSchema({ type: "object", properties: { days: { type: "integer", minimum: 1 } }, required: ["days"] }),
  ],
])("a tool typed with %s", (_, input) => {
  test("is described to the model, which is told why its arguments are invalid", async () => {
    const plan = counted({ name: "plan", input, execute: ({ days }) => days });
    const model = scriptedModel([call("plan", { days: 0 }), call("plan", { days: 2 }), "Planned."]);
    await new Agent({ model, tools: [plan] }).run("Plan");
    expect(model.requests[0].tools[0].parameters).toMatchObject({
      type: "object",
      properties: { days: { type: "integer", minimum: 1 } },
      required: ["days"],
    });
    expect(resultsIn(model.requests[2])).toEqual([expect.stringMatching(/^Invalid arguments: days: /), "2"]);
    expect(plan.runs).toBe(1);
  });
});

test("a model's mistakes and a tool's errors go back to the model", async () => {
  const broken = counted({ name: "broken", execute: () => Promise.reject(new Error("no disk")) });
  const calls = [
    { name: "nope" },
    { name: "weather", args: '{"city":' },
    { name: "weather", args: '{"city":[1e999]}' },
    { name: "broken" },
  ];
  const model = scriptedModel([{ calls }, "Sorry."]);
  expect((await new Agent({ model, tools: [weather, broken] }).run("Go")).status).toBe("done");
  expect(resultsIn(model.requests[1])).toEqual([
    'There is no tool "nope". The tools are: broken, weather.',
    expect.stringContaining("not valid JSON"),
    expect.stringContaining("more digits than a number can keep"),
    "no disk",
  ]);
});

test("toModelOutput trims what the model sees, and the event has it all", async () => {
  const rows = counted({
    name: "rows",
    execute: () => [1, 2, 3],
    toModelOutput: (all) => `${all.length} rows`,
  });
  const model = scriptedModel([call("rows"), "Three."]);
  const events = await collect(new Agent({ model, tools: [rows] }).stream("Count"));
  expect(resultsIn(model.requests[1])).toEqual(["3 rows"]);
  expect(events.find(({ type }) => type === "tool_result").output).toEqual([1, 2, 3]);
});

test("an output that is not JSON fails the run with its path", async () => {
  const clock = counted({ name: "clock", execute: () => ({ times: [Promise.resolve()] }) });
  await expect(
    new Agent({ model: scriptedModel([call("clock")]), tools: [clock] }).run("Now"),
  ).rejects.toMatchObject({
    code: "not_serializable",
    message: expect.stringContaining("clock.times[0] is Promise"),
  });
});

test("neighbouring reads overlap, and every other call waits its turn", async () => {
  const log = [];
  const timed = (name, effects) =>
    counted({
      name,
      effects,
      async execute() {
        log.push(`+${name}`);
        await new Promise((resolve) => setTimeout(resolve, name === "r1" ? 20 : 1));
        log.push(`-${name}`);
        return name;
      },
    });
  const tools = [
    timed("r1", ["read"]),
    timed("r2", ["read"]),
    timed("w1"),
    timed("w2", []),
    timed("r3", ["read"]),
  ];
  const model = scriptedModel([{ calls: tools.map(({ name }) => ({ name })) }, "Done."]);
  await new Agent({ model, tools }).run("Go");
  expect(log.join(" ")).toBe("+r1 +r2 -r2 -r1 +w1 -w1 +w2 -w2 +r3 -r3");
  expect(resultsIn(model.requests[1])).toEqual(["r1", "r2", "w1", "w2", "r3"]);
});

test("call ids are unique in a thread, and ctx.callId across threads", async () => {
  const keys = [];
  const pay = counted({ name: "pay", execute: (_, ctx) => keys.push(ctx.callId) });
  const same = { calls: [{ name: "pay", id: "call_0" }] };
  const agent = new Agent({ model: scriptedModel([same, same, "Paid.", same, "Paid."]), tools: [pay] });
  await agent.run("Pay", { thread: "a" });
  await agent.run("Pay", { thread: "b" });
  const ids = (await agent.state("a")).messages.flatMap(({ role, parts }) =>
    role === "tool" ? parts[0].id : [],
  );
  expect(ids).toEqual(["call_0", "call_2_0"]);
  expect(new Set(keys).size).toBe(3);
});

describe("a run that does not finish never says done", () => {
  const city = (name) => call("weather", { city: name });
  const run = (script, options) =>
    new Agent({ model: scriptedModel(script), tools: [weather], ...options }).run("Go");

  test("the same call three times", async () => {
    expect(await run([city("a"), city("a"), city("a")])).toMatchObject({ status: "stopped", reason: "loop" });
  });

  test("two calls in alternation", async () => {
    expect((await run([..."ababab"].map(city))).reason).toBe("loop");
  });

  test("but polling that gets new results goes on", async () => {
    const poll = counted({ name: "poll", execute: () => poll.runs });
    expect((await run([...Array(6).fill(call("poll")), "Ready."], { tools: [poll] })).status).toBe("done");
  });

  test("max_steps, after which resume has a fresh allowance", async () => {
    const agent = new Agent({
      model: scriptedModel([...[..."abc"].map(city), "Done."]),
      tools: [weather],
      maxSteps: 2,
    });
    expect(await agent.run("Go", { thread: "t" })).toMatchObject({ status: "stopped", reason: "max_steps" });
    expect(await agent.resume("t")).toMatchObject({ status: "done", text: "Done." });
  });

  test("a reply that was cut off, whose calls never run", async () => {
    const pay = counted({ name: "pay" });
    const result = await run([{ text: "Paying", ...call("pay"), finish: "length" }], { tools: [pay] });
    expect(result).toMatchObject({ status: "stopped", reason: "length", text: "Paying" });
    expect(pay.runs).toBe(0);
  });

  test("an empty reply", async () => {
    await expect(run([{ thinking: "Hm" }], { maxRetries: 0 })).rejects.toMatchObject({ code: "empty_reply" });
  });
});

describe("typed output", () => {
  const output = z.object({ degrees: z.number().transform((n) => n + 1) });

  test("is enforced from the start when there are no tools", async () => {
    const model = scriptedModel(['Here:\n```json\n{"degrees": 3}\n```']);
    expect((await new Agent({ model }).run("Warm?", { output })).output).toEqual({ degrees: 4 });
    expect(model.requests[0].output).toMatchObject({ required: ["degrees"] });
  });

  test("leaves room for calls, and is enforced after a miss", async () => {
    const model = scriptedModel([call("weather", { city: "Oslo" }), "Three degrees.", '{"degrees":3}']);
    expect((await new Agent({ model, tools: [weather] }).run("Warm?", { output })).output).toEqual({
      degrees: 4,
    });
    expect(model.requests.map((request) => !!request.output)).toEqual([false, false, true]);
  });

  test("fails after two corrections", async () => {
    const model = scriptedModel(() => '{"degrees":"three"}');
    await expect(new Agent({ model }).run("Warm?", { output })).rejects.toMatchObject({
      code: "invalid_output",
    });
    expect(model.requests).toHaveLength(3);
  });

  test("does not carry over to the next turn", async () => {
    const chat = new Agent({ model: scriptedModel(['{"degrees":3}', "Bye."]) }).chat();
    await chat.send("Warm?", { output });
    expect(await chat.send("Thanks")).not.toHaveProperty("output");
  });
});

describe("retries", () => {
  const overloaded = new VictorError("overloaded", "Busy.", { retryable: true, retryAfterMs: 1 });

  test("withdraw the deltas of the failed attempt, which is never stored", async () => {
    const halfway = (_, modelCall) => {
      modelCall.onDelta("content", "Hal");
      throw overloaded;
    };
    const agent = new Agent({ model: scriptedModel([halfway, "Hello"]) });
    const events = await collect(agent.stream("Hi", { thread: "t" }));
    expect(events.filter(({ attempt }) => attempt).map(({ type, attempt }) => `${type}${attempt}`)).toEqual([
      "content1",
      "retry1",
      "content2",
    ]);
    expect(JSON.stringify(await agent.store.read("t"))).not.toContain('Hal"');
  });

  test("are bounded, and the failed thread can be resumed", async () => {
    const agent = new Agent({ model: scriptedModel([overloaded, overloaded, "Hello"]), maxRetries: 1 });
    await expect(agent.run("Hi", { thread: "t" })).rejects.toBe(overloaded);
    expect(await agent.state("t")).toMatchObject({ status: "failed", error: { code: "overloaded" } });
    expect((await agent.resume("t")).text).toBe("Hello");
  });

  test("do not wait out a long Retry-After", async () => {
    const limited = new VictorError("rate_limited", "Later.", { retryable: true, retryAfterMs: 3_600_000 });
    await expect(new Agent({ model: scriptedModel([limited]) }).run("Hi")).rejects.toBe(limited);
  });
});

describe("the prompt only grows", () => {
  test("across turns and agents, whatever the order of the tools, with a system prompt that keeps its earlier text", async () => {
    const store = memoryStore();
    const model = scriptedModel([call("weather", { city: "Oslo" }), "Sunny.", "Yes."]);
    let renders = 0;
    const agentWith = (tools) =>
      new Agent({ model, store, tools, system: (_, earlier) => earlier ?? `Render ${++renders}` });
    const other = counted({ name: "other" });
    await agentWith([weather, other]).run("Oslo?", { thread: "t" });
    const events = await collect(agentWith([other, weather]).stream("Sure?", { thread: "t" }));

    const sent = model.requests.map(({ system, tools, messages }) =>
      JSON.stringify([system, tools, ...messages]),
    );
    expect(sent[1].startsWith(sent[0].slice(0, -1)) && sent[2].startsWith(sent[1].slice(0, -1))).toBe(true);
    expect(events.filter(({ type }) => type === "prefix_reset")).toEqual([]);
  });

  test.each([
    ["system", { system: "New" }],
    ["tools", { tools: [weather] }],
  ])("and prefix_reset names a change of %s", async (cause, change) => {
    const options = { model: scriptedModel(["A", "B"]), store: memoryStore(), system: "Old" };
    await new Agent(options).run("1", { thread: "t" });
    const events = await collect(new Agent({ ...options, ...change }).stream("2", { thread: "t" }));
    expect(events.filter(({ type }) => type === "prefix_reset")).toMatchObject([{ cause }]);
  });
});

test("images go to the model as base64", async () => {
  const model = scriptedModel(["A dot."]);
  await new Agent({ model }).run([
    "What is it?",
    { type: "image", mediaType: "image/png", data: Uint8Array.of(0, 255) },
  ]);
  expect(model.requests[0].messages[0].parts[1]).toEqual({
    type: "image",
    mediaType: "image/png",
    data: "AP8=",
  });
});

test("a fork shares the past and not the future", async () => {
  const agent = new Agent({ model: scriptedModel(["A", "B", "C"]) });
  const texts = async (thread) =>
    (await agent.chat(thread).history()).map(({ parts }) => parts[0].text).join("");
  await agent.run("1", { thread: "t" });
  await agent.run("2", { thread: "t" });
  const fork = await agent.fork("t", { turn: 1 });
  await agent.run("3", { thread: fork });
  expect([await texts("t"), await texts(fork), await texts("new")]).toEqual(["1A2B", "1A3C", ""]);
  await expect(agent.fork("t", { turn: 3 })).rejects.toThrow("turns 1 to 2");
  await expect(agent.fork("t", { thread: fork })).rejects.toMatchObject({ code: "thread_exists" });
});

test("a builder can be the base of several agents", async () => {
  const model = scriptedModel(["A", "B"]);
  const base = new AgentBuilder().model(model).system("Be brief.").temperature(0);
  await base.tools(weather).build().run("1");
  await base.build().run("2");
  expect(model.requests).toMatchObject([
    { system: "Be brief.", temperature: 0, tools: [{ name: "weather" }] },
    { tools: [] },
  ]);
});

test.each([
  ["no model", () => new Agent({})],
  ["a store that was not awaited", () => new Agent({ model: scriptedModel([]), store: Promise.resolve() })],
  ["two tools of one name", () => new Agent({ model: scriptedModel([]), tools: [weather, weather] })],
  ["no steps", () => new Agent({ model: scriptedModel([]), maxSteps: 0 })],
  ["a tool name with a space", () => tool({ ...weather, name: "get weather" })],
  ["an unknown effect", () => tool({ ...weather, effects: ["readonly"] })],
  [
    "a schema that cannot be described",
    () =>
      new Agent({ model: scriptedModel([]), tools: [{ ...weather, input: z.map(z.string(), z.string()) }] }),
  ],
  ["empty input", () => new Agent({ model: scriptedModel([]) }).run(" ")],
  ["input of another type", () => new Agent({ model: scriptedModel([]) }).run({ prompt: "Hi" })],
  ["an empty thread id", () => new Agent({ model: scriptedModel([]) }).run("Hi", { thread: "" })],
])("refuses %s", async (_, act) => {
  await expect((async () => act())()).rejects.toMatchObject({ code: "invalid_argument" });
});
