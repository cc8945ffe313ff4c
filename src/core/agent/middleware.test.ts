import { expect, test } from "vitest";
import { Agent, agentTool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted, resultsIn } from "./agent.fixture.js";

test("wraps model and tool calls, the first outermost", async () => {
  const log = [];
  const around = (name) => async (subject, _, next) => {
    log.push(`+${name}`);
    const result = await next(subject);
    log.push(`-${name}`);
    return result;
  };
  const use = ["a", "b"].map((name) => ({ model: around(`model.${name}`), tool: around(`tool.${name}`) }));
  await new Agent({
    model: scriptedModel([call("work"), "Done."]),
    tools: [counted({ name: "work" })],
    use,
  }).run("Go");
  expect(log.slice(0, 8).join(" ")).toBe(
    "+model.a +model.b -model.b -model.a +tool.a +tool.b -tool.b -tool.a",
  );
});

test("a tool wrapper that throws keeps the call from running", async () => {
  const work = counted({ name: "work" });
  const model = scriptedModel([call("work"), "Blocked."]);
  await new Agent({ model, tools: [work], use: [{ tool: () => Promise.reject(new Error("denied")) }] }).run(
    "Go",
  );
  expect([work.runs, ...resultsIn(model.requests[1])]).toEqual([0, "denied"]);
});

test("advice is appended once, across a pause, and can send the model back", async () => {
  let recalls = 0;
  const advisor = {
    perceive: () => `Memory ${++recalls}`,
    evaluate: ({ messages }) => (messages.at(-1).parts[0].text === "Draft." ? "Finish it." : undefined),
  };
  const model = scriptedModel([call("work"), "Draft.", "Final."]);
  const agent = new Agent({ model, tools: [counted({ name: "work", needsApproval: true })], use: [advisor] });
  const { interrupts } = await agent.run("Go", { thread: "t" });
  expect((await agent.resume("t", { [interrupts[0].id]: { approved: true } })).text).toBe("Final.");
  const said = model.requests[2].messages
    .filter(({ role }) => role === "user")
    .map(({ parts }) => parts[0].text);
  expect(said).toEqual(["Go", "Memory 1", "Finish it."]);
});

test("inherited middleware binds a subagent, and can stop a run", async () => {
  let calls = 0;
  const limit = {
    inherit: true,
    model: (request, turn, next) => (++calls > 2 ? turn.stop("budget") : next(request)),
  };
  const inner = scriptedModel(() => call("work"));
  const worker = agentTool(new Agent({ model: inner, tools: [counted({ name: "work" })] }), {
    name: "worker",
    description: "",
  });
  const agent = new Agent({
    model: scriptedModel([call("worker", { task: "Go" })]),
    tools: [worker],
    use: [limit],
  });
  expect(await agent.run("Go", { thread: "t" })).toMatchObject({ status: "stopped", reason: "budget" });
  expect(inner.requests).toHaveLength(1);
  expect(resultsIn(await agent.state("t"))).toEqual(["worker stopped before it finished (budget)."]);
});

test("a reply that middleware supplies is streamed and stored", async () => {
  const reply = {
    parts: [{ type: "text", text: "Cached." }],
    finish: "stop",
    usage: { inputTokens: 0, outputTokens: 0 },
  };
  const events = await collect(
    new Agent({ model: scriptedModel([]), use: [{ model: async () => reply }] }).stream("Go"),
  );
  expect(events.filter(({ type }) => type === "content")).toMatchObject([{ text: "Cached." }]);
  expect(events.at(-1).result.text).toBe("Cached.");
});

test("middleware that rewrites the past is reported as a prefix reset", async () => {
  const use = [{ model: (request, _, next) => next({ ...request, messages: request.messages.slice(-1) }) }];
  const agent = new Agent({
    model: scriptedModel([call("work"), "Done."]),
    tools: [counted({ name: "work" })],
    use,
  });
  const events = await collect(agent.stream("Go"));
  expect(events.filter(({ type }) => type === "prefix_reset")).toMatchObject([{ cause: "messages" }]);
});

test("a second child of one call needs a key", async () => {
  const child = new Agent({ model: scriptedModel(({ messages }) => messages[0].parts[0].text) });
  const twice = (name, keyOf) =>
    counted({
      name,
      execute: (_, parent) =>
        Promise.all(
          ["a", "b"].map(async (text) => (await child.run(text, { parent, key: keyOf(text) })).text),
        ),
    });
  const model = scriptedModel([{ calls: [{ name: "keyed" }, { name: "unkeyed" }] }, "Done."]);
  await new Agent({ model, tools: [twice("keyed", (text) => text), twice("unkeyed", () => undefined)] }).run(
    "Go",
  );
  expect(resultsIn(model.requests[1])).toEqual(['["a","b"]', expect.stringContaining("its own key")]);
});

test("a subagent has the effects of the tools that its middleware adds", () => {
  const effectsWith = (effects) => {
    const use = [{ tools: [{ name: "added", description: "", effects, execute() {} }] }];
    return agentTool(new Agent({ model: scriptedModel([]), use }), { name: "help", description: "" }).effects;
  };
  expect([effectsWith(["read"]), effectsWith(["write"])]).toEqual([["read"], ["read", "write"]]);
});
