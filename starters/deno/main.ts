// npm start -- "What is in this folder?"
import { Agent } from "victor-edge";
import { localFiles, openStore } from "victor-edge/deno";
import { openaiCompatible } from "victor-edge/providers";
import { fileTools } from "victor-edge/tools";

const baseURL = Deno.env.get("MODEL_URL") ?? "http://127.0.0.1:11434/v1";

const agent = new Agent({
  model: openaiCompatible(Deno.env.get("MODEL") ?? "qwen3:4b", { baseURL }),
  tools: fileTools({ files: localFiles(".") }).filter(({ effects }) => effects?.includes("read")),
  store: await openStore("data/agent.db", { engine: "builtin" }),
});

// The thread is stored, so the next run remembers this one.
console.log((await agent.run(Deno.args[0] ?? "What is in this folder?", { thread: "main" })).text);
