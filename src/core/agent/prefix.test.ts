import { expect, test } from "vitest";
import { Agent, fitContext } from "../../index.js";
import { assertStablePrefix, scriptedModel } from "../../testing/index.js";
import { newStore } from "../journal/store.fixture.js";
import { call, collect, counted } from "./agent.fixture.js";

const resetsIn = async (stream) =>
  (await collect(stream)).flatMap(({ type, cause }) => (type === "prefix_reset" ? cause : []));
const appending = (text) => ({
  model: (request, _, next) => next({ ...request, system: request.system + text() }),
});

test("the prefix holds across turns, restarts, approvals, middleware and the order of tools", async () => {
  const store = await newStore();
  const model = scriptedModel([
    { thinking: "Hm", ...call("pay", '{"b":1.0,  "a":2}') },
    "Paid",
    call("look"),
    "Seen",
  ]);
  const tools = [counted({ name: "pay", needsApproval: true }), counted({ name: "look" })];
  const use = [appending(() => " Be kind."), { perceive: () => "A reminder" }];
  let clock = 0;
  const restarted = () =>
    new Agent({
      model,
      store,
      use,
      tools: tools.reverse(),
      system: (_, earlier) => earlier ?? `It is ${clock++}.`,
    });

  const [{ id }] = (await restarted().run("Pay", { thread: "t" })).interrupts;
  expect(await resetsIn(restarted().resumeStream("t", { [id]: { approved: true } }))).toEqual([]);
  expect(await resetsIn(restarted().stream("Look", { thread: "t" }))).toEqual([]);
  expect(model.requests).toHaveLength(4);
  assertStablePrefix(model.requests);
});

test("middleware that changes the system prompt between turns is named, by the event and by the assertion", async () => {
  const model = scriptedModel(() => "Yes");
  const times = ["9:00", "9:05", "9:05"];
  const chat = new Agent({ model, system: "Time: ", use: [appending(() => times.shift())] }).chat();
  const resets = [];
  for (const input of "abc") resets.push(await resetsIn(chat.stream(input)));
  expect(resets).toEqual([[], ["system"], []]);
  expect(() => assertStablePrefix(model.requests)).toThrow(
    /Request 2 changes the system prompt.*9:00.*9:05/s,
  );
});

test("a compaction is named once, also when it came between turns", async () => {
  const model = scriptedModel(() => "Some words. ".repeat(80));
  const chat = new Agent({ model, use: [fitContext()] }).chat();
  for (const input of "abcdef") await chat.send(input);
  await chat.compact();
  expect(await resetsIn(chat.stream("g"))).toEqual(["compaction"]);
  expect(await resetsIn(chat.stream("h"))).toEqual([]);
});

test("the assertion reads request bodies, and refuses a dropped message or a single request", () => {
  const body = (...messages) => JSON.stringify({ model: "m", messages });
  assertStablePrefix([body("a"), body("a", "b")]);
  expect(() => assertStablePrefix([body("a", "b"), body("a")])).toThrow("changes message 2");
  expect(() => assertStablePrefix([body("a")])).toThrow("two requests");
});

test("warm() sends the start of a thread's first request, runs no tool and stores nothing", async () => {
  const model = scriptedModel([{ ...call("look"), finish: "length" }, "Hello"]);
  const look = counted({ name: "look" });
  const agent = new Agent({
    model,
    tools: [look],
    store: await newStore(),
    system: ({ context }) => `For ${context}`,
  });
  await agent.warm({ context: "tests" });
  expect(await agent.store.list()).toEqual([]);
  await agent.run("Go", { context: "tests" });

  const [warm, first] = model.requests;
  expect(warm).toMatchObject({ system: "For tests", tools: first.tools, maxOutputTokens: 1 });
  expect(look.runs).toBe(0);
});
