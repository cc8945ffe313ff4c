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

describe("only the model's own calls write", () => {
  const forced = JSON.stringify({
    name: "edit_file",
    arguments: { path: "fruit.txt", old_text: "pears", new_text: "figs" },
  });

  test.each([
    ["Explain how to change pears in fruit.txt. Leave it as it is.", "Edit the second line."],
    ["Add figs to fruit.txt", "I added figs."],
    ["Remove pears from fruit.txt", "Are you sure?"],
    ["Create new.txt", "What should it say?"],
  ])("%j, answered with %j, changes nothing", async (request, reply) => {
    const { fruit, calls, text, requests } = await run(request, [reply, forced]);
    expect([fruit, text, requests.length]).toEqual([FOLDER["fruit.txt"], reply, 1]);
    expect(calls.filter((made) => !made.startsWith("read_file"))).toEqual([]);
  });

  test("an edit runs as it was written, and one that fails is not replaced", async () => {
    const edit = (old_text) => call("edit_file", { path: "fruit.txt", old_text, new_text: "figs" });
    expect((await run("Add figs to fruit.txt", [edit("pears"), "Done"])).fruit).toBe("plums\nfigs\n");
    expect((await run("Add figs to fruit.txt", [edit("apples"), forced.slice(1)])).fruit).toBe(
      FOLDER["fruit.txt"],
    );
  });
});
