// pi's coding agent on llama.cpp. It runs commands unasked, so bubblewrap lets it write only its job's folder.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startLlamaCpp } from "../models/fixtures.mjs";

const PI = fileURLToPath(new URL("../node_modules/.bin/pi", import.meta.url));
const WINDOW = 8192;
/** Each job lies at this path, so that the server can keep pi's system prompt cached. */
const FOLDER = "/mnt";

const REPLY_END = '{{- content.lstrip("\\n") + "<|im_end|>\\n" -}}';
const REPLY_WITH_CALLS = `{{- content.lstrip("\\n") -}}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' + (call.function.arguments | tojson) + '}\\n</tool_call>' -}}
{%- endfor -%}
{{- "<|im_end|>\\n" -}}`;

/** SmolLM3's template offers tools but never writes a call, so llama.cpp would hand each call to pi as text. */
async function templateWithCalls(model) {
  const server = await startLlamaCpp({ model });
  const { chat_template: template } = await (await fetch(`${server.baseURL}/props`)).json();
  await server.stop();
  if (!template.includes(REPLY_END)) throw new Error(`The template of ${model} has changed.`);
  return template.replace(REPLY_END, REPLY_WITH_CALLS);
}

/** `use(run)` gets a function that does one job. `eventsOf(program, args, cwd)` gives nothing after the time limit. */
export async function withPi(model, scratch, eventsOf, use) {
  const template = join(scratch, "template.jinja");
  await writeFile(template, await templateWithCalls(model));
  const args = ["--chat-template-file", template, "--chat-template-kwargs", '{"enable_thinking":false}'];
  const server = await startLlamaCpp({ model, contextWindow: WINDOW, args });
  const home = join(scratch, "pi");
  const models = [{ id: model, contextWindow: WINDOW, maxTokens: 1024 }];
  const local = { baseUrl: `${server.baseURL}/v1`, api: "openai-completions", apiKey: "none", models };
  await mkdir(home);
  await writeFile(join(home, "models.json"), JSON.stringify({ providers: { local } }));

  async function run(prompt, folder) {
    const box = [
      "--ro-bind",
      "/",
      "/",
      "--dev",
      "/dev",
      "--unshare-pid",
      "--proc",
      "/proc",
      "--die-with-parent",
    ];
    const writable = ["--bind", folder, FOLDER, "--bind", home, home, "--chdir", FOLDER];
    const env = ["--setenv", "TMPDIR", home, "--setenv", "GOCACHE", join(home, "go")];
    const flags = [
      "--offline",
      "--no-session",
      "--agent-dir",
      home,
      "--mode",
      "json",
      "--model",
      `local/${model}`,
    ];
    const command = [process.execPath, PI, ...flags, "--", prompt];
    const events = await eventsOf("bwrap", [...box, ...writable, ...env, ...command], folder);
    if (!events) return { status: "timed out" };
    const replies = events.flatMap(({ type, message }) =>
      type === "message_end" && message.role === "assistant" ? message : [],
    );
    const { stopReason, content } = replies.at(-1);
    return {
      status: stopReason === "stop" ? "done" : stopReason,
      answer: content.map(({ text = "" }) => text).join(""),
      tokens: replies.reduce((sum, { usage }) => sum + usage.totalTokens, 0),
      calls: events.filter(({ type }) => type === "tool_execution_start").length,
    };
  }
  try {
    // The first request reads the system prompt, and is not timed.
    for (let tries = 0; tries < 2; tries++) await run("Say hello.", scratch);
    return await use(run);
  } finally {
    await server.stop();
  }
}
