// npm start -- "What time is it in Oslo?"
import { Agent, jsonSchema, tool } from "victor-edge";
import { openStore } from "victor-edge/node";
import { openaiCompatible } from "victor-edge/providers";

const { MODEL = "qwen3:4b", MODEL_URL = "http://127.0.0.1:11434/v1" } = process.env;

const clock = tool({
  name: "clock",
  description: "The time in a zone such as Europe/Oslo",
  input: jsonSchema({ type: "object", properties: { zone: { type: "string" } }, required: ["zone"] }),
  effects: ["read"],
  execute: ({ zone }) => new Date().toLocaleString("en", { timeZone: zone }),
});

const store = await openStore("agent.db");
const agent = new Agent({ model: openaiCompatible(MODEL, { baseURL: MODEL_URL }), tools: [clock], store });

// The thread is stored, so the next run remembers this one.
for await (const event of agent.stream(process.argv[2] ?? "What time is it in Oslo?", { thread: "main" })) {
  if (event.type === "content") process.stdout.write(event.text);
}
console.log();
await store.close();
