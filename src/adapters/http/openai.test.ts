import { expect, test } from "vitest";
import { call, counted } from "../../core/agent/agent.fixture.js";
import { Agent, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { clientOf } from "./app.fixture.js";

const PATH = "/v1/chat/completions";
const user = (content) => ({ role: "user", content });
const serving = (script, tools = []) =>
  clientOf({ agent: new Agent({ model: scriptedModel(script), tools }) });

test("two conversations that read the same never continue each other's thread", async () => {
  const { json } = serving(() => "Hello");
  const threadOf = async (...messages) => (await json(PATH, { messages })).victor.thread;
  const goOn = (first) => threadOf(user(first), { role: "assistant", content: "Hello" }, user("And?"));
  const twins = [await threadOf(user("Hi")), await threadOf(user("Hi"))];
  expect(twins).not.toContain(await goOn("Hi"));
  expect(await threadOf(user("Hey"))).toBe(await goOn("Hey"));
});

test("a request's sampling reaches the model, but for the values that do nothing", async () => {
  const model = scriptedModel(() => "Hello");
  const { send } = clientOf({ agent: new Agent({ model, topP: 0.5, temperature: 0.3 }) });
  await send(PATH, { messages: [user("Hi")], top_p: 0.9, seed: 7, presence_penalty: -1 });
  await send(PATH, { messages: [user("Hey")], top_p: 1, frequency_penalty: 0, seed: null });
  expect(model.requests[0]).toMatchObject({ temperature: 0.3, topP: 0.9, seed: 7, presencePenalty: -1 });
  expect(model.requests[1].topP).toBe(0.5);
  expect(model.requests[1].frequencyPenalty).toBeUndefined();
  expect((await send(PATH, { messages: [user("Ho")], top_p: 90 })).status).toBe(400);
});

test("a failure after a tool has run has a status that no client retries", async () => {
  const { send } = serving([new Error("Down"), call("pay"), new Error("Down")], [counted({ name: "pay" })]);
  const status = async () => (await send(PATH, { messages: [user("Pay")] })).status;
  expect([await status(), await status()]).toEqual([502, 424]);
});

test.each([false, true])(
  "a typed answer is bare JSON, and only the valid one (stream: %s)",
  async (stream) => {
    const { send } = serving(["Not JSON", '```json\n{"a": 1}\n```']);
    const response = await send(PATH, {
      messages: [user("Go")],
      stream,
      response_format: { type: "json_object" },
    });
    const pieces = (await response.text()).match(/(?<="content":)"(?:\\.|[^"])*"/g);
    expect(pieces.map((piece) => JSON.parse(piece)).join("")).toBe('{"a":1}');
  },
);

test.each([false, true])("each request of a tool loop reports its own usage (stream: %s)", async (stream) => {
  const using = (inputTokens, reply) => ({
    ...reply,
    usage: { inputTokens, outputTokens: 1, cachedTokens: inputTokens / 2 },
  });
  const { send } = serving(
    [
      using(10, call("ask")),
      using(20, call("pay")),
      using(40, call("ask", { again: true })),
      using(80, { text: "Paid." }),
      using(160, { text: "Bye." }),
    ],
    [counted({ name: "pay" })],
  );
  const tools = [{ type: "function", function: { name: "ask" } }];
  const [messages, used] = [[user("Pay")], []];
  for (const content of ["", "", "Paid.", "Bye."]) {
    const response = await send(PATH, { messages, tools, stream, stream_options: { include_usage: true } });
    const bodies = (await response.text()).match(/\{.*\}/g).map((body) => JSON.parse(body));
    const { prompt_tokens, completion_tokens, prompt_tokens_details } = bodies.at(-1).usage;
    used.push([prompt_tokens, completion_tokens, prompt_tokens_details.cached_tokens]);
    const [tool_calls] = bodies.flatMap(({ choices }) =>
      choices.map(({ message, delta }) => (message ?? delta).tool_calls).filter(Boolean),
    );
    messages.push(
      { role: "assistant", content, tool_calls },
      tool_calls ? { role: "tool", tool_call_id: tool_calls[0].id, content: "Yes" } : user("Thanks"),
    );
  }
  expect(used).toEqual([
    [10, 1, 5],
    [60, 2, 30],
    [80, 1, 40],
    [160, 1, 80],
  ]);
});

test("an overloaded provider is a 503", async () => {
  const overloaded = new VictorError("model_failed", "Overloaded", { retryable: true });
  const { send } = clientOf({ agent: new Agent({ model: scriptedModel([overloaded]), maxRetries: 0 }) });
  expect((await send(PATH, { messages: [user("Hi")] })).status).toBe(503);
});

test("a file reaches the model, and one by id is refused with what to send", async () => {
  const model = scriptedModel(["Read"]);
  const { send } = clientOf({ agent: new Agent({ model }) });
  const sending = (file) => send(PATH, { messages: [user([{ type: "file", file }])] });
  await sending({ filename: "a.pdf", file_data: "data:application/pdf;base64,AQID" });
  expect(model.requests[0].messages[0].parts).toEqual([
    { type: "file", mediaType: "application/pdf", name: "a.pdf", data: "AQID" },
  ]);
  expect(await (await sending({ file_id: "file-1" })).text()).toContain("file_data");
});
