import { expect, test } from "vitest";
import { z } from "zod";
import { Agent, type Model, memoryStore } from "../../../src/index.js";
import { tripTask } from "../../suite/agents.fixture.js";

export const WINDOW = 2048;

export function agentOn(model: Model, options = {}) {
  return new Agent({ model, temperature: 0, maxOutputTokens: 40, maxSteps: 3, maxRetries: 0, ...options });
}

/** A thread that is just long enough for a checkpoint. `send` continues it, as a new process would, and gives the usage. */
export function longThread() {
  const store = memoryStore();
  return async function send(model: Model, thread = "long") {
    const agent = agentOn(model, {
      store,
      maxOutputTokens: 2,
      system: `${thread} ${"one two three four ".repeat(64)}`,
    });
    return (await agent.run("Count.", { thread }).finally(() => model.close())).usage;
  };
}

/** Tests that every real model must pass, however it is served. `cacheIsReported` is false for Ollama 0.24. */
export function testRealModel(model: () => Model, { cacheIsReported = true } = {}) {
  test("answers from the result of a tool that it called, and goes on from its cache", async () => {
    const { options, paths, question } = tripTask();
    const chat = agentOn(model(), options).chat("trip");
    const events = [];
    for await (const event of chat.stream(question)) events.push(event);

    const { result } = events.at(-1);
    expect(result).toMatchObject({ status: "done", text: expect.stringContaining("Valparaiso") });
    expect(paths).toEqual(["trip.txt"]);
    const streamed = events.filter(({ type }) => type === "content").map(({ text }) => text);
    expect(streamed.length).toBeGreaterThan(1);
    expect(streamed.join("")).toBe(result.text);

    const sent = events.findLast(({ type }) => type === "usage").usage.inputTokens;
    for await (const event of chat.stream("Is that a city?")) {
      if (event.type !== "usage") continue;
      expect(event.usage.inputTokens).toBeGreaterThan(sent);
      if (cacheIsReported) expect(event.usage.cachedTokens).toBeGreaterThanOrEqual(sent);
      return;
    }
    expect.unreachable("The second turn reported no usage.");
  });

  test("gives typed output", async () => {
    // No server can make a grammar of this pattern or this length, so both are left to validation.
    const output = z.object({
      name: z
        .string()
        .regex(/(?=\w)/)
        .max(9000),
      age: z.int(),
    });
    const request =
      "Fill in the name and the age of this customer. Her name is Ada, and she is 36 years old.";
    const result = await agentOn(model()).run(request, { output });
    expect(result.output).toEqual({ name: "Ada", age: 36 });
  });

  test("keeps the spaces in code", async () => {
    const code = "a !== b ? c : d .e , f 's";
    const result = await agentOn(model()).run("Give the code.", {
      output: z.object({ code: z.literal(code) }),
    });
    expect(result.output).toEqual({ code });
  });

  test("takes a seed, and the limits of its choice", async () => {
    const storyWith = async (sampling) =>
      (
        await agentOn(model(), { temperature: 1.5, maxOutputTokens: 6, ...sampling }).run(
          "Invent a name for a boat.",
        )
      ).text;
    const greedy = await storyWith({ temperature: 0 });
    expect([await storyWith({ topK: 1 }), await storyWith({ topP: 0.001 })]).toEqual([greedy, greedy]);
    expect(await storyWith({ seed: 7 })).toBe(await storyWith({ seed: 7 }));
  });

  test("says when a reply was cut off", async () => {
    const result = await agentOn(model(), { maxOutputTokens: 3 }).run("Tell a long story about a fox.");
    expect(result).toMatchObject({ status: "stopped", reason: "length", usage: { outputTokens: 3 } });
  });

  test("says when the context is full", async () => {
    const run = agentOn(model()).run("one two three ".repeat(WINDOW));
    await expect(run).rejects.toMatchObject({ code: "context_overflow", retryable: false });
  });
}
