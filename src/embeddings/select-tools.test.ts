import { expect, test } from "vitest";
import { call, counted, resultsIn } from "../core/agent/agent.fixture.js";
import { Agent, memoryStore } from "../index.js";
import { assertStablePrefix, scriptedModel } from "../testing/index.js";
import { wordEmbedder } from "./embeddings.fixture.js";
import { selectTools } from "./select-tools.js";

const TOPICS = ["weather", "invoice", "calendar", "music", "recipe", "train", "stock", "translate"];

function setUp(script, options) {
  const tools = TOPICS.map((name) =>
    counted({
      name,
      description: `Look up ${name} ${"at length ".repeat(20)}`,
      needsApproval: name === "invoice",
    }),
  );
  const [model, store, embedder] = [scriptedModel(script), memoryStore(), wordEmbedder()];
  const restarted = () =>
    new Agent({ model, store, tools, use: [selectTools({ embedder, maxTokens: 270, ...options })] });
  return {
    model,
    tools,
    embedder,
    restarted,
    offered: (index) => model.requests[index].tools.map(({ name }) => name),
  };
}

test("a thread keeps the tools that suit its first input, and another thread gets its own", async () => {
  const { restarted, offered } = setUp(() => "Yes", { always: ["stock"] });
  await restarted().run("The weather?", { thread: "a" });
  await restarted().run("Some music?", { thread: "a" });
  await restarted().run("Some music?", { thread: "b" });
  expect(offered(0)).toEqual(["find_tools", "stock", "use_tool", "weather"]);
  expect(offered(1)).toEqual(offered(0));
  expect(offered(2)).toContain("music");
});

test("a tool that was left out is found, approved under its own name and run, and the prefix holds", async () => {
  const through = call("use_tool", { name: "invoice", arguments: { id: 7 } });
  const { restarted, model, tools, offered } = setUp([
    call("find_tools", { task: "an invoice" }),
    through,
    "Done",
  ]);
  const [{ id, value }] = (await restarted().run("Weather and music", { thread: "t" })).interrupts;
  expect(offered(0)).not.toContain("invoice");
  expect(JSON.parse(resultsIn(model.requests[1])[0])[0].name).toBe("invoice");
  expect(value).toMatchObject({ tool: "invoice", args: { id: 7 } });

  await restarted().resume("t", { [id]: { approved: true } });
  expect(tools[1].runs).toBe(1);
  expect(model.requests[2].messages.slice(-2).map(({ parts }) => parts[0].name)).toEqual([
    "use_tool",
    "use_tool",
  ]);
  assertStablePrefix(model.requests);
});

test("tools that fit are all offered, and nothing is embedded", async () => {
  const { restarted, offered, embedder } = setUp(["Yes"], { maxTokens: 5000 });
  await restarted().run("Hello");
  expect([offered(0), embedder.texts]).toEqual([TOPICS.toSorted(), []]);
});
