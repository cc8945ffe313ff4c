import { expect, test } from "vitest";
import * as z from "zod";
import { reduceThread, replayThread } from "../../client.js";
import { Agent, exportThread, generate, importThread, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { newStore } from "../journal/store.fixture.js";
import { textOf } from "../ports/message.js";
import { seeded } from "../random.fixture.js";
import { call, collect, counted, gate, resultsIn } from "./agent.fixture.js";

const textsIn = ({ messages }) => messages.map(({ parts }) => textOf(parts));
const echo = () => scriptedModel(({ messages }) => `re ${textOf(messages.at(-1).parts)}`);
const usage = { inputTokens: 1, outputTokens: 1 };
const modelOf = (generate) => ({ provider: "test", id: "own", generate });
const stored = async (agent) => reduceThread(undefined, await replayThread(agent.store, "t"));

const pick = tool({
  name: "pick",
  description: "Asks for a colour",
  input: z.object({
    from: z.string().transform((text) => text.split(",")),
    many: z.boolean().default(false),
  }),
});

test.each([
  ["teal", "teal", false],
  [{ toolError: "The dialog was closed." }, "The dialog was closed.", true],
])("a tool with no execute pauses, and the answer %j is its result", async (answer, text, isError) => {
  const model = scriptedModel([call("pick", { from: "red,teal" }), "Fine."]);
  const agent = new Agent({ model, tools: [pick], store: await newStore() });
  const { interrupts } = await agent.run("Paint it", { thread: "t" });
  expect(interrupts).toMatchObject([
    { kind: "tool", value: { tool: "pick", args: { from: "red,teal", many: false } } },
  ]);
  expect((await agent.resume("t", { [interrupts[0].id]: answer })).text).toBe("Fine.");
  expect(model.requests[1].messages.at(-1).parts).toMatchObject([{ text, isError }]);
});

test("a rewind takes turns out of the prompt and the messages, and says that the prefix is reset", async () => {
  const agent = new Agent({ model: echo(), store: await newStore() });
  for (const text of ["a", "b", "c"]) await agent.run(text, { thread: "t" });
  await agent.rewind("t", { turn: 1 });
  expect(await agent.state("t")).toMatchObject({ status: "done", turns: 1 });
  const events = await collect(agent.stream("d", { thread: "t" }));
  expect(events).toContainEqual(expect.objectContaining({ type: "prefix_reset", cause: "rewind" }));
  expect(textsIn(agent.options.model.requests.at(-1))).toEqual(["a", "re a", "d"]);
  expect(textsIn(await agent.state("t"))).toEqual(["a", "re a", "d", "re d"]);
  await expect(agent.rewind("t", { turn: 3 })).rejects.toThrow("has 2 turns");
  await expect(agent.rewind("none", { turn: 0 })).rejects.toMatchObject({ code: "thread_not_found" });
});

test("an approval from a turn that was rewound covers no later call", async () => {
  const pay = counted({ name: "pay", needsApproval: true });
  const agent = new Agent({ model: scriptedModel(() => call("pay")), tools: [pay], store: await newStore() });
  const [first] = (await agent.run("Pay", { thread: "t" })).interrupts;
  const [second] = (await agent.run("Pay less", { thread: "t", rewind: 0 })).interrupts;
  await expect(agent.resume("t", { [first.id]: { approved: true } })).rejects.toMatchObject({
    code: "interrupt_closed",
  });
  expect([second.id === first.id, pay.runs, resultsIn(await agent.state("t"))]).toEqual([false, 0, []]);
});

test.each([1, 2, 3])(
  "after any edits and rewinds, prompt, views, forks and exports agree (seed %i)",
  async (seed) => {
    const { below } = seeded(seed);
    const agent = new Agent({ model: echo(), store: await newStore() });
    const history = [
      { role: "user", content: "0" },
      { role: "assistant", content: "re 0" },
    ];
    let [inputs, view] = [["0"], undefined];
    const said = (own) => own.flatMap((text) => [text, `re ${text}`]);
    // Enough turns for several snapshots.
    for (let number = 1; number < 45; number++) {
      const rewind = number > 1 && below(6) === 0 ? below(inputs.length + 1) : undefined;
      inputs = [...inputs.slice(0, rewind), `${number}`];
      const options = { thread: "t", rewind, history: number === 1 ? history : undefined };
      view = reduceThread(view, await collect(agent.stream(`${number}`, options)));
      expect(textsIn(agent.options.model.requests.at(-1))).toEqual(said(inputs).slice(0, -1));
    }
    expect(view).toEqual(await stored(agent));
    expect(textsIn(view)).toEqual(said(inputs));
    expect(view.messages.flatMap(({ turn }) => turn ?? [])).toEqual([...inputs.keys()]);
    const turn = 1 + below(inputs.length);
    expect(textsIn(await agent.state(await agent.fork("t", { turn })))).toEqual(said(inputs.slice(0, turn)));
    const copy = await importThread(agent.store, await exportThread(agent.store, "t"), { thread: "copy" });
    expect(textsIn(await agent.state(copy))).toEqual(said(inputs));
  },
);

test("the messages of one thread, with their calls, can be the history of another", async () => {
  const model = scriptedModel([call("look"), "Seen.", "Still."]);
  const agent = new Agent({ model, tools: [counted({ name: "look" })], store: await newStore() });
  await agent.run("Look", { thread: "old" });
  const { messages } = await agent.state("old");
  const events = await collect(agent.stream("And now?", { thread: "t", history: messages }));
  expect(model.requests[2].messages.slice(0, -1)).toEqual(messages);
  expect(reduceThread(undefined, events)).toEqual(await stored(agent));
  expect((await stored(agent)).messages[1].parts).toMatchObject([
    { name: "look", status: "done", output: "ok" },
  ]);
  expect(textsIn(await agent.state(await agent.fork("t", { turn: 1 }))).at(-1)).toBe("Seen.");
  await expect(agent.run("Again", { thread: "t", history: messages })).rejects.toThrow("for a new thread");
});

test.each([
  [[{ role: "system", content: "Be brief." }], 'as "system"'],
  [[{ role: "assistant", content: "" }], "Message 0"],
  [[{ role: "assistant", content: "One moment.", tool_calls: [{}] }], "Message 0"],
  [[{ role: "assistant", parts: [{ type: "tool_call", id: "a", name: "b", arguments: "{}" }] }], "has calls"],
  [[{ role: "user", content: "Hi" }, null], "Message 1"],
  ["Hi", "is a list"],
])("the history %j is refused, and nothing is stored", async (history, message) => {
  const agent = new Agent({ model: echo(), store: await newStore() });
  await expect(agent.run("Hi", { thread: "t", history })).rejects.toThrow(message);
  expect(await agent.store.read("t")).toEqual([]);
});

test("input hooks see a history before it is stored", async () => {
  const input = (parts) =>
    textOf(parts).includes("bomb")
      ? { decision: "deny" }
      : { parts: [{ type: "text", text: textOf(parts).replace("1234", "[pin]") }] };
  const agent = new Agent({ model: echo(), use: [{ input }], store: await newStore() });
  const history = (content) => [
    { role: "user", content: "It is 1234" },
    { role: "assistant", content },
  ];
  await agent.run("Hi", { thread: "t", history: history("So, 1234") });
  expect(await exportThread(agent.store, "t")).not.toMatch(/(?:is|So,) 1234/);
  await expect(agent.run("Hi", { history: history("A bomb") })).rejects.toMatchObject({ code: "forbidden" });
});

test("generate gives a text or a typed answer, and says when it was cut", async () => {
  const model = scriptedModel(["Nile", '{"km": 6650}']);
  expect(await generate(model, "A river?", { system: "Be brief." })).toMatchObject({
    text: "Nile",
    isCut: false,
  });
  expect(model.requests[0].system).toBe("Be brief.");
  const output = z.object({ km: z.number() });
  expect((await generate(model, "How long?", { output })).output).toEqual({ km: 6650 });
  const cut = modelOf(async () => ({ parts: [{ type: "text", text: '{"k' }], finish: "length", usage }));
  expect((await generate(cut, "Go")).isCut).toBe(true);
  await expect(generate(cut, "Go", { output })).rejects.toThrow("Raise maxOutputTokens");
  await expect(generate(model, "Go", { signal: AbortSignal.abort() })).rejects.toMatchObject({
    name: "AbortError",
  });
});

async function partialsOf(pieces) {
  const model = modelOf(async (_, { onDelta }) => {
    for (const piece of pieces) onDelta("content", piece);
    return { parts: [{ type: "text", text: pieces.join("") }], finish: "stop", usage };
  });
  const events = await collect(
    new Agent({ model }).stream("List", { output: z.object({ towns: z.array(z.string()) }) }),
  );
  return events.flatMap(({ type, output }) => (type === "partial_output" ? [output] : []));
}

test("a typed answer is told as it grows", async () => {
  expect(await partialsOf(["```json\n", '{"to', 'wns": ["Os', 'lo"', ', "Bern"]}', "\n```"])).toEqual([
    {},
    { towns: ["Os"] },
    { towns: ["Oslo"] },
    { towns: ["Oslo", "Bern"] },
  ]);
});

test("a long typed answer is told ever more seldom, and at last whole", async () => {
  const partials = await partialsOf(['{"towns": [', ...Array(5000).fill('"Oslo", '), '"Bern"]}']);
  expect(partials.length).toBeLessThan(300);
  expect(partials.at(-1).towns).toHaveLength(5001);
});

test("the deltas of each call add up to its arguments, under the id that it is stored with", async () => {
  const parts = ["a", ""].map((id) => ({ type: "tool_call", id, name: "look", arguments: '{"at":1}' }));
  const model = modelOf(async ({ messages }, { onCallDelta }) => {
    if (messages.length > 1) return { parts: [{ type: "text", text: "Seen." }], finish: "stop", usage };
    for (const { id } of parts) onCallDelta({ id, name: "look", text: '{"at"' });
    return { parts, finish: "stop", usage };
  });
  const events = await collect(new Agent({ model, tools: [counted({ name: "look" })] }).stream("Look"));
  const [first, second] = events.filter(({ type }) => type === "tool_call").map(({ id }) => id);
  expect(events.filter(({ type }) => type === "tool_call_delta").map(({ id, text }) => [id, text])).toEqual([
    [first, '{"at"'],
    [first, ":1}"],
    [second, '{"at":1}'],
  ]);
});

test("a stopped reply keeps its text in the view and out of the prompt, until the model starts again", async () => {
  const [controller, requests] = [new AbortController(), []];
  const model = modelOf(async (request, { onDelta }) => {
    if (requests.push(request) > 1)
      return { parts: [{ type: "text", text: "Whole." }], finish: "stop", usage };
    onDelta("content", "Once upon");
    controller.abort();
    return gate();
  });
  const agent = new Agent({ model, store: await newStore() });
  const view = reduceThread(
    undefined,
    await collect(agent.stream("Tell", { thread: "t", signal: controller.signal })),
  );
  expect(view).toEqual(await stored(agent));
  expect(view.messages[1]).toMatchObject({ isStopped: true, parts: [{ text: "Once upon" }] });
  const after = reduceThread(view, await collect(agent.resumeStream("t")));
  expect(after).toEqual(await stored(agent));
  expect([textsIn(after), textsIn(requests[1])]).toEqual([["Tell", "Whole."], ["Tell"]]);
});
