import { describe, expect, test } from "vitest";
import { call, collect } from "../../core/agent/agent.fixture.js";
import { Agent, memoryStore, storeFiles } from "../../index.js";
import { assertStablePrefix, scriptedModel } from "../../testing/index.js";
import { presets, smallModelHarness } from "../index.js";

const FOLDER = {
  "fruit.txt": "plums\npears\n",
  "guide.md": "Prices are in data/prices.csv.",
  "data/prices.csv": "plums,4",
  "week1.log": "fine",
  "huge.txt": "x".repeat(5000),
};

async function run(request, script, options = {}) {
  const files = storeFiles(memoryStore());
  for (const entry of Object.entries(FOLDER)) await files.write(...entry);
  const model = scriptedModel(script);
  const agent = new Agent({
    model,
    tools: presets.minimal({ files, ...options }),
    use: smallModelHarness({ files }),
  });
  const events = await collect(agent.stream(request, { thread: "t" }));
  const calls = events.flatMap(({ type, name, args }) =>
    type === "tool_call" ? `${name} ${args.path ?? args.query}` : [],
  );
  const fruit = new TextDecoder().decode(await files.read("fruit.txt"));
  return { agent, events, calls, fruit, requests: model.requests, ...events.at(-1).result };
}

test.each([
  ["Are there pears in fruit.txt?", ["read_file fruit.txt"]],
  ["Open frut.txt.", ["read_file fruit.txt"]],
  ["Sum up the prices", ["read_file data/prices.csv"]],
  ["According to the guide, what do plums cost?", ["read_file guide.md", "read_file data/prices.csv"]],
  ["Where are the prices in guide.md?", ["read_file guide.md"]],
  ["Who sells pears?", ["search pears"]],
  ["Open week2.log", []],
  ["Open huge.txt", []],
  ["Hello there", []],
])("before the model is asked %j, the calls are %j", async (request, expected) => {
  const { calls, requests } = await run(request, ["An answer"]);
  expect(calls).toEqual(expected);
  expect(requests).toHaveLength(1);
});

describe("an answer is taken", () => {
  const answer = '{"answer in a full sentence": "It has plums."}';

  test.each([
    ["for a repeated call", call("read_file", { path: "fruit.txt" })],
    ["for a write that nobody asked for", call("write_file", { path: "fruit.txt", content: "" })],
  ])("%s", async (_, astray) => {
    const { text, calls, requests, events } = await run("What is in fruit.txt?", [astray, answer]);
    expect([text, calls]).toEqual(["It has plums.", ["read_file fruit.txt"]]);
    expect(events.filter(({ type }) => type === "content")).toMatchObject([{ text }]);
    assertStablePrefix(requests);
  });

  test("from the tool, when the change is made and the model goes on", async () => {
    const write = call("write_file", { path: "new.txt", content: "a" });
    for (const more of [write, call("edit_file", { path: "new.txt", old_text: "a", new_text: "b" })]) {
      expect(await run("Create new.txt", [write, more])).toMatchObject({
        status: "done",
        text: "Created new.txt.",
      });
    }
  });
});

describe("a change is written under a schema", () => {
  const edit = (old_text, new_text) =>
    JSON.stringify({ name: "edit_file", arguments: { path: "fruit.txt", old_text, new_text } });

  test.each([
    ["only claims it", "I added figs."],
    [
      "edits text that is not there",
      call("edit_file", { path: "fruit.txt", old_text: "apples", new_text: "apples figs" }),
    ],
    [
      "would double a line",
      call("edit_file", { path: "fruit.txt", old_text: "plums", new_text: "plums\npears\nfigs" }),
    ],
    ["would lose the rest", call("write_file", { path: "fruit.txt", content: "figs" })],
  ])("when the model %s", async (_, astray) => {
    const { fruit, requests, text } = await run("Add figs to fruit.txt", [
      astray,
      edit("pears", "figs"),
      "Done",
    ]);
    expect(requests[1].output.properties.arguments.properties.old_text).toEqual({ enum: ["plums", "pears"] });
    expect([fruit, text]).toEqual(["plums\npears\nfigs\n", "Done"]);
  });

  test("and it needs approval like any other, and is not tried again once declined", async () => {
    const { agent, interrupts, fruit } = await run(
      "Change pears in fruit.txt to figs",
      ["Done", edit("pears", "figs"), "As you wish"],
      { needsApproval: true },
    );
    expect(fruit).toBe(FOLDER["fruit.txt"]);
    expect((await agent.resume("t", { [interrupts[0].id]: { approved: false } })).text).toBe("As you wish");
  });

  test("when the model goes on editing a file that is not there", async () => {
    const editing = call("edit_file", { path: "new.txt", old_text: "a", new_text: "b" });
    const writing = JSON.stringify({ name: "write_file", arguments: { path: "new.txt", content: "b" } });
    const { calls } = await run("Save b in new.txt", [editing, editing, writing, "Done"]);
    expect(calls).toEqual(["edit_file new.txt", "write_file new.txt"]);
  });

  test("but not for writing that names no file", async () => {
    expect(await run("Write a short poem", ["Roses"])).toMatchObject({ text: "Roses", calls: [] });
  });
});
