import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isStepCount, streamText, tool } from "ai";
import * as z from "zod";

export async function run({ baseURL, fetch, forecast, onText, maxSteps }) {
  const inputSchema = z.object({ city: z.string() });
  const { fullStream } = streamText({
    model: createOpenAICompatible({ name: "mock", baseURL, fetch })("mock"),
    tools: { forecast: tool({ description: "Forecast", inputSchema, execute: forecast }) },
    stopWhen: isStepCount(maxSteps),
    prompt: "Go",
  });
  for await (const event of fullStream) if (event.type === "text-delta") onText(event.text);
}
