import { expect, test } from "vitest";
import { call } from "../core/agent/agent.fixture.js";
import { textOf } from "../core/ports/message.js";
import { Agent } from "../index.js";
import { assertStablePrefix, scriptedModel } from "../testing/index.js";
import { wordEmbedder } from "./embeddings.fixture.js";
import { memory } from "./memory.js";
import { openIndex } from "./search/search-index.js";

async function setUp(options = {}, script = () => "Noted") {
  const index = await openIndex({ embedder: wordEmbedder() });
  const remembered = memory({ index, scope: ({ metadata }) => metadata?.user, ...options });
  const model = scriptedModel(script);
  const agent = new Agent({ model, use: [remembered] });
  /** Returns the end of the prompt that the input led to. */
  const say = async (user, thread, text) => {
    await agent.run(text, { thread, metadata: { user } });
    return textOf(model.requests.at(-1).messages.at(-1).parts);
  };
  return { remembered, model, say };
}

test("what a user said in one thread is recalled in their others, once, at the end of the prompt", async () => {
  const { say, model } = await setUp();
  await say("a", "1", "My dog is called Pixel");
  await say("a", "1", "Rain falls often here");
  expect(await say("b", "2", "What is my dog called?")).toBe("What is my dog called?");

  expect(await say("a", "3", "What is my dog called?")).toMatch(/:\n- "My dog is called Pixel"$/);
  expect(await say("a", "3", "And is my dog old?")).toBe("And is my dog old?");
  assertStablePrefix(model.requests.slice(-2));
});

test("with keeps: tool, only what the model passes is kept", async () => {
  const { say, remembered } = await setUp({ keeps: "tool" }, [
    call("remember", { fact: "Likes tea" }),
    "Noted",
  ]);
  await say("a", "1", "I like tea");
  expect(await remembered.list("a")).toMatchObject([{ text: "Likes tea" }]);
});

test("forgetting stays within its scope", async () => {
  const { remembered } = await setUp();
  const [own, foreign] = [await remembered.remember("a", "one"), await remembered.remember("b", "one")];
  await remembered.remember("a", "two");
  await remembered.forget("a", [own, foreign]);
  expect(await remembered.list("a")).toMatchObject([{ text: "two" }]);
  await remembered.forget("a");
  expect([await remembered.list("a"), await remembered.list("b")]).toEqual([
    [],
    [{ id: foreign, text: "one" }],
  ]);
});

test("a run with no scope fails, and does not share memories", async () => {
  await expect((await setUp()).say(undefined, "1", "Hello")).rejects.toThrow("scope must be text");
});
