import { streamText } from "@xsai/stream-text";

export async function run({ baseURL, fetch, forecast, onText, maxSteps }) {
  const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const { fullStream } = streamText({
    model: "mock",
    baseURL,
    fetch,
    tools: [
      {
        type: "function",
        function: { name: "forecast", description: "Forecast", parameters },
        execute: forecast,
      },
    ],
    maxSteps,
    messages: [{ role: "user", content: "Go" }],
  });
  for await (const event of fullStream) if (event.type === "text-delta" && event.text) onText(event.text);
}
