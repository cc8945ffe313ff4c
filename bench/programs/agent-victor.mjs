import * as z from "zod";
import { openaiCompatible } from "../../dist/src/adapters/providers/index.js";
import { Agent, tool } from "../../dist/src/index.js";

export async function run({ baseURL, fetch, forecast, onText, maxSteps }) {
  const input = z.object({ city: z.string() });
  const agent = new Agent({
    model: openaiCompatible("mock", { baseURL, fetch }),
    tools: [tool({ name: "forecast", description: "Forecast", input, execute: forecast })],
    maxSteps,
  });
  for await (const event of agent.stream("Go")) if (event.type === "content") onText(event.text);
}
