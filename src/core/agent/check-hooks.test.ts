import { expect, test } from "vitest";
import { reduceThread } from "../../client.js";
import { Agent, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";

async function eventsWith(hook, args = "{}") {
  let runs = 0;
  const pay = tool({ name: "pay", description: "", execute: () => ++runs });
  const calling = { parts: [{ type: "tool_call", id: "1", name: "pay", arguments: args }], finish: "stop" };
  const model = scriptedModel(["Done."]);
  const script = {
    model: async (request, _, next) =>
      request.messages.length > 1
        ? next(request)
        : { ...calling, usage: { inputTokens: 1, outputTokens: 1 } },
  };
  const events = [];
  for await (const event of new Agent({ model, tools: [pay], use: [script, { tool: hook }] }).stream("Pay."))
    events.push(event);
  return { runs, of: (type) => events.find((event) => event.type === type) };
}

test.each([
  [() => ({ decision: "deny" }), "must return"],
  [() => {}, "must return"],
  [() => ({ output: "No.", isEror: true }), '"isError"'],
  [(call, _, next) => next({ ...call, needsApproval: true }), "Set it on the tool"],
  [(call, _, next) => next({ ...call, tool: { ...call.tool, needApproval: true } }), '"needsApproval"'],
  [(_, __, next) => next(), "next(call)"],
])("a tool hook's slip fails the call, which does not run: %s", async (hook, message) => {
  const { runs, of } = await eventsWith(hook);
  expect([runs, of("tool_result")]).toMatchObject([
    0,
    { isError: true, output: expect.stringContaining(message) },
  ]);
});

test("a model hook that returns nothing is named", async () => {
  const agent = new Agent({ model: scriptedModel(["Hi"]), use: [{ model: async () => {} }] });
  await expect(agent.run("Hi")).rejects.toThrow("A model hook must return");
});

test("an event's arguments are never null", async () => {
  const { of } = await eventsWith((call, _, next) => next(call), "null");
  expect([of("reply").calls[0].args, of("tool_call").args]).toEqual(["null", "null"]);
});

test("a view refuses what is no event", () => {
  expect(() => reduceThread(undefined, { status: "paused", events: [] })).toThrow("pass its `events`");
});
