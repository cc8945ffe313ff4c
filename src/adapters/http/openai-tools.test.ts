// https://platform.openai.com/docs/api-reference/chat/create#chat-create-tool_choice
import { expect, test } from "vitest";
import { call } from "../../core/agent/agent.fixture.js";
import { Agent, policy, tool, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { clientOf } from "./app.fixture.js";

const named = (name) => ({ type: "function", function: { name } });
const allowing = (mode, ...names) => ({
  type: "allowed_tools",
  allowed_tools: { mode, tools: names.map(named) },
});
const user = (content) => ({ role: "user", content });
const both = (...names) => ({ calls: names.map((name) => ({ name, args: {} })) });
const formatOf = (type) => ({
  type: "json_schema",
  json_schema: { schema: { type: "object", properties: { total: { type } }, required: ["total"] } },
});

/** A client with the tools `ask` and `look`, which keeps its history, and an agent with the tool `pay`. */
function chatting(script, options = {}) {
  const paid = [];
  const pay = tool({ name: "pay", description: "Pay", execute: () => paid.push(1) });
  const model = scriptedModel(script);
  const { send } = clientOf({ agent: new Agent({ model, tools: [pay], maxRetries: 0, ...options }) });
  const messages = [user("Go")];
  async function post(fields = {}) {
    const response = await send("/v1/chat/completions", {
      messages,
      tools: ["ask", "look"].map(named),
      ...fields,
    });
    const { choices: [choice] = [], error } = await response.json();
    if (choice) messages.push(choice.message);
    const called = choice?.message.tool_calls?.map((made) => made.function.name);
    return {
      status: response.status,
      error,
      called,
      content: choice?.message.content,
      finish: choice?.finish_reason,
    };
  }
  function answer(content, ...more) {
    const { tool_calls } = messages.at(-1);
    messages.push(...tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content })), ...more);
  }
  const offered = () => model.requests.at(-1).tools.map(({ name }) => name);
  const results = () =>
    model.requests
      .at(-1)
      .messages.flatMap(({ role, parts }) => (role === "tool" ? parts.map(({ text }) => text) : []));
  return { post, answer, paid, model, offered, results };
}

test.each([
  ["none", []],
  [allowing("auto", "ask"), ["ask"]],
])(
  "under %j no other tool is offered, or runs if the model calls it all the same",
  async (tool_choice, names) => {
    const { post, paid, offered } = chatting([both("pay", "look"), "Done."]);
    expect(await post({ tool_choice })).toMatchObject({ content: "Done.", called: undefined });
    expect([paid, offered()]).toEqual([[], names]);
  },
);

test.each([
  ["required", ["pay", "ask", "look"]],
  [named("ask"), ["ask"]],
  [allowing("required", "ask", "look"), ["ask", "look"]],
])("under %j the response is a call, or else an error", async (tool_choice, names) => {
  const { post, offered } = chatting(["No.", call("ask")]);
  expect([(await post({ tool_choice })).called, offered().sort()]).toEqual([["ask"], names.toSorted()]);
  const stubborn = chatting(() => "No.");
  expect([(await stubborn.post({ tool_choice })).status, stubborn.model.requests.length]).toEqual([422, 3]);
});

test.each([
  { tool_choice: "any" },
  { tool_choice: named("pay") },
  { tool_choice: allowing("auto", "nothing") },
  { tool_choice: { type: "custom", custom: { name: "ask" } } },
  { tool_choice: "required", tools: [] },
  { function_call: "none" },
  { functions: [{ name: "ask" }] },
])("%j is refused by its field's name", async (fields) => {
  const { status, error } = await chatting([]).post(fields);
  expect([status, error.message]).toEqual([400, expect.stringContaining(`At "${Object.keys(fields)[0]}`)]);
});

test.each([{ tool_choice: "none" }, { tools: undefined }])(
  "a result that comes with %j is kept",
  async (fields) => {
    const { post, answer, results, offered } = chatting([call("ask"), "Done."]);
    await post({ tool_choice: "required" });
    answer("Yes");
    expect([(await post(fields)).content, results()]).toEqual(["Done.", ["Yes"]]);
    expect(offered()).not.toContain("ask");
  },
);

test("calls come one at a time if the client asks for that", async () => {
  const { post, answer, results } = chatting([both("ask", "look"), "Done."]);
  for (const name of ["ask", "look"]) {
    expect((await post({ parallel_tool_calls: false })).called).toEqual([name]);
    answer(name);
  }
  expect([(await post()).content, results()]).toEqual(["Done.", ["ask", "look"]]);
});

test.each([
  [formatOf("number"), formatOf("number"), '{"total":40}'],
  [undefined, formatOf("number"), '{"total":40}'],
  [formatOf("string"), formatOf("number"), '{"total":40}'],
  [formatOf("number"), undefined, '{"total": "forty"}'],
])("the format that comes with a result binds the answer (%#)", async (first, second, content) => {
  const { post, answer, results } = chatting([call("ask"), '{"total": "forty"}', '{"total": 40}']);
  await post({ response_format: first });
  answer("40");
  expect([(await post({ response_format: second })).content, results()]).toEqual([content, ["40"]]);
});

test("a result and then a message both reach the model and a policy, and no waiting call runs", async () => {
  const seen = [];
  const note = (subject) => void seen.push(JSON.stringify(subject));
  const use = [policy([{ name: "note", request: note, toolResult: note }])];
  const { post, answer, results, paid, model } = chatting([both("ask", "pay"), "Stopped."], { use });
  await post();
  answer("Receipt 881", user("Do not pay"));
  expect([(await post()).content, paid]).toEqual(["Stopped.", []]);
  expect(results()).toEqual(["Receipt 881", expect.stringContaining("did not run")]);
  expect(model.requests.at(-1).messages.at(-1).parts[0].text).toBe("Do not pay");
  expect(seen.join()).toMatch(/Receipt 881.*Do not pay/);
});

test("the limit of steps counts within one request", async () => {
  const own = [1, 2].map((turn) => call("pay", { turn }));
  const { post, answer } = chatting([...Array(4).fill(call("ask")), ...own], { maxSteps: 2 });
  for (let request = 0; request < 4; request++) {
    expect((await post()).called).toEqual(["ask"]);
    answer("Not yet");
  }
  expect((await post()).finish).toBe("length");
});

test.each([
  [[], 429],
  [[call("pay")], 424],
])("a client may send its result again unless the agent has acted (%#)", async (before, status) => {
  const { post, answer } = chatting([...before, call("ask"), new VictorError("rate_limited", "Slow down.")]);
  await post();
  answer("Yes");
  expect((await post()).status).toBe(status);
});
