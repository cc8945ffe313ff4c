import { expect, test } from "vitest";
import { z } from "zod";
import { Agent, type Model, tool } from "../../../src/index.js";

export const WINDOW = 2048;

export function agentOn(model: Model, options = {}) {
  return new Agent({ model, temperature: 0, maxOutputTokens: 60, maxSteps: 3, maxRetries: 0, ...options });
}

/** Tests that every real model must pass, however it is served. `cacheIsReported` is false for Ollama 0.24. */
export function testRealModel(model: () => Model, { cacheIsReported = true } = {}) {
  test("answers from the result of a tool that it called, and goes on from its cache", async () => {
    const cities: string[] = [];
    const weather = tool({
      name: "get_weather",
      description: "Get the current weather in a city",
      input: z.object({ city: z.string() }),
      execute: ({ city }) => {
        cities.push(city);
        return `It is 17 degrees and foggy in ${city}.`;
      },
    });
    const chat = agentOn(model(), { tools: [weather] }).chat("weather");
    const events = [];
    for await (const event of chat.stream("What is the weather in Oslo?")) events.push(event);

    const { result } = events.at(-1);
    expect(result).toMatchObject({ status: "done", text: expect.stringMatching(/17|fog/) });
    expect(cities).toEqual(["Oslo"]);
    const streamed = events.filter(({ type }) => type === "content").map(({ text }) => text);
    expect(streamed.length).toBeGreaterThan(1);
    expect(streamed.join("")).toBe(result.text);

    const sent = events.findLast(({ type }) => type === "usage").usage.inputTokens;
    for await (const event of chat.stream("Thank you.")) {
      if (event.type !== "usage") continue;
      expect(event.usage.inputTokens).toBeGreaterThan(sent);
      if (cacheIsReported) expect(event.usage.cachedTokens).toBeGreaterThanOrEqual(sent);
      return;
    }
    expect.unreachable("The second turn reported no usage.");
  });

  test("gives typed output", async () => {
    const output = z.object({ name: z.string(), age: z.int(), city: z.enum(["Lima", "Oslo"]) });
    const result = await agentOn(model()).run("Ada is 36 and lives in Oslo. Who is she?", { output });
    expect(result.output).toEqual({ name: "Ada", age: 36, city: "Oslo" });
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
