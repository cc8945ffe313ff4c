// Each official client, against the built command.
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test, vi } from "vitest";
import { seldom } from "../../../../scripts/seldom/install.mjs";
import { createApp } from "../../../../src/adapters/http/index.js";
import { connectMcp } from "../../../../src/adapters/mcp/index.js";
import { Agent, tool, VictorError } from "../../../../src/index.js";
import { scriptedModel } from "../../../../src/testing/index.js";
import { calls, HANGS, MAIN, project } from "../cli.fixture.js";

const READ = calls("read_file", { path: "a" });
const WRITE = calls("write_file", { path: "b", content: "new" });
const FILES = { a: "high tide" };

const AI_SDKS = [
  [6, "ai-6/dist/index.mjs"],
  [7, "ai/dist/index.js"],
];

/** What `useChat` keeps in React. */
function chatState() {
  const state = {
    status: "ready",
    messages: [],
    pushMessage: (message) => state.messages.push(message),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => state.messages.splice(index, 1, message),
    snapshot: (value) => structuredClone(value),
  };
  return state;
}

/** An app in this process, and the `fetch` that reaches it. */
function served(script) {
  const model = scriptedModel(script);
  const app = createApp({ agent: new Agent({ model, maxRetries: 1 }) });
  return { model, fetch: (url, init) => app.request(url, init) };
}

// https://github.com/openai/openai-node#retries
test.each([false, true])("openai: only what may pass later is sent again (stream: %s)", async (stream) => {
  const { default: OpenAI } = await import(seldom("openai/index.mjs"));
  const outcomeOf = async (code, retryable) => {
    const { fetch } = served(() =>
      Promise.reject(new VictorError(code, "No.", { retryable, retryAfterMs: 0 })),
    );
    const counted = vi.fn(fetch);
    const client = new OpenAI({ baseURL: "http://localhost/v1", apiKey: "any", fetch: counted });
    const error = await client.chat.completions
      .create({ model: "any", messages: [{ role: "user", content: "Hi" }], stream })
      .catch((thrown) => thrown);
    return [error.status, error.code, counted.mock.calls.length];
  };
  expect(await outcomeOf("context_overflow")).toEqual([400, "context_length_exceeded", 1]);
  expect(await outcomeOf("content_filtered")).toEqual([400, "content_filtered", 1]);
  expect(await outcomeOf("rate_limited", true)).toEqual([429, "rate_limited", 3]);
  expect(await outcomeOf("quota_exhausted")).toEqual([429, "quota_exhausted", 1]);
  expect(await outcomeOf("unauthorized")).toEqual([502, "unauthorized", 1]);
});

test("openai: a tool loop of 40 requests, and a named tool", async () => {
  const { default: OpenAI } = await import(seldom("openai/index.mjs"));
  const POLL = { calls: [{ name: "poll", args: {} }] };
  const { fetch } = served([...Array(39).fill(POLL), "Ready.", "I would rather not.", POLL]);
  const { completions } = new OpenAI({ baseURL: "http://localhost/v1", apiKey: "any", fetch }).chat;
  const poll = { name: "poll", description: "", parameters: { type: "object" }, function: () => "Not yet" };
  const request = {
    model: "any",
    messages: [{ role: "user", content: "Wait for it" }],
    tools: [{ type: "function", function: poll }],
  };
  expect(await completions.runTools(request, { maxChatCompletions: 50 }).finalContent()).toBe("Ready.");
  const tool_choice = { type: "function", function: { name: "poll" } };
  const message = await completions.stream({ ...request, tool_choice }).finalMessage();
  expect([message.content || "", message.tool_calls[0].function.name]).toEqual(["", "poll"]);
});

test.each([
  [...AI_SDKS[0], {}, "It is lo\n\n[Trying again.]\n\nIt is high."],
  [...AI_SDKS[1], {}, "It is lo\n\n[Trying again.]\n\nIt is high."],
  [...AI_SDKS[1], { "x-ai-sdk-version": "7" }, "It is high."],
])("AI SDK %i's chat (%s, %j) outlasts a reply that is tried again", async (_, file, headers, shown) => {
  const { AbstractChat, DefaultChatTransport } = await import(seldom(file));
  let tries = 0;
  const { fetch } = served((_request, { onDelta }) => {
    if (tries++) return "It is high.";
    onDelta("content", "It is lo");
    throw new VictorError("incomplete_reply", "Cut off.", { retryable: true, retryAfterMs: 0 });
  });
  const transport = new DefaultChatTransport({ fetch, headers });
  const chat = new (class extends AbstractChat {})({ state: chatState(), transport });
  await chat.sendMessage({ text: "The tide?" });
  expect([chat.error, chat.lastMessage.parts.map(({ text }) => text).join("")]).toEqual([undefined, shown]);
});

test("openai: the agent's own tool, the client's tool, and a stream", async () => {
  const { default: OpenAI } = await import(seldom("openai/index.mjs"));
  const { listen, requests } = await project([READ, "It is high.", calls("clock", {}), "At noon."], FILES);
  const { address, token } = await listen("serve");
  const client = new OpenAI({ baseURL: `${address}/v1`, apiKey: token });
  const [{ id: model }] = (await client.models.list()).data;

  const messages = [{ role: "user", content: "The tide?" }];
  const { choices, usage } = await client.chat.completions.create({ model, messages });
  expect([choices[0].message.content, usage.total_tokens]).toEqual(["It is high.", 214]);

  messages.push(choices[0].message, { role: "user", content: "When?" });
  const tools = [
    {
      type: "function",
      function: { name: "clock", description: "", parameters: { type: "object" }, function: () => "12:00" },
    },
  ];
  expect(
    await client.chat.completions.runTools({ model, messages, tools, stream: true }).finalContent(),
  ).toBe("At noon.");
  expect(requests[3].messages.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual([
    "high tide",
    "12:00",
  ]);
  await expect(client.withOptions({ apiKey: "wrong" }).models.list()).rejects.toMatchObject({ status: 401 });
});

test.each(AI_SDKS)("AI SDK %i's chat: a tool, an approval and a refusal", async (_, file) => {
  const { AbstractChat, DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } =
    await import(seldom(file));
  const { listen, read } = await project(
    [READ, WRITE, { thinking: "Hm.", text: "Written." }, calls("delete_file", { path: "a" }), "Kept."],
    FILES,
  );
  const state = chatState();
  const { address, headers } = await listen("serve");
  const transport = new DefaultChatTransport({ api: `${address}/api/chat`, headers });
  const chat = new (class extends AbstractChat {})({
    state,
    transport,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const parts = () =>
    chat.lastMessage.parts
      .filter(({ type }) => type !== "step-start")
      .map(({ type, state, text }) => text ?? `${type} ${state}`);
  const answer = (approved) =>
    chat.addToolApprovalResponse({ id: chat.lastMessage.parts.at(-1).approval.id, approved });

  await chat.sendMessage({ text: "Copy it" });
  expect([chat.error, parts(), read("b")]).toEqual([
    undefined,
    ["tool-read_file output-available", "tool-write_file approval-requested"],
    undefined,
  ]);
  await answer(true);
  await expect
    .poll(() => [chat.status, ...parts().slice(1)], { timeout: 30_000 })
    .toEqual(["ready", "tool-write_file output-available", "Hm.", "Written."]);
  await chat.sendMessage({ text: "Delete it" });
  await answer(false);
  await expect.poll(parts, { timeout: 30_000 }).toEqual(["tool-delete_file output-denied", "Kept."]);
  expect([read("a"), read("b"), chat.messages.length]).toEqual(["high tide", "new", 4]);
});

test.each(AI_SDKS)(
  "AI SDK %i's chat: a tool in the client, a reload, an edit and a new answer",
  async (_, file) => {
    const { AbstractChat, DefaultChatTransport, lastAssistantMessageIsCompleteWithToolCalls } = await import(
      seldom(file)
    );
    const model = scriptedModel([{ calls: [{ name: "pick" }] }, "Teal it is.", "One.", "Two.", "Three."]);
    const app = createApp({
      agent: new Agent({ model, tools: [tool({ name: "pick", description: "Asks" })] }),
    });
    const api = "http://localhost/api/chat";
    const transport = new DefaultChatTransport({ api, fetch: (url, init) => app.request(url, init) });
    async function load() {
      const state = Object.assign(chatState(), await (await app.request(`${api}/c`)).json());
      const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithToolCalls;
      return new (class extends AbstractChat {})({ id: "c", state, transport, sendAutomaticallyWhen });
    }
    const said = ({ messages }) =>
      messages.flatMap(({ parts }) => parts.flatMap(({ text, output }) => text ?? output ?? []));

    await (await load()).sendMessage({ text: "Paint it" });
    const chat = await load();
    await chat.addToolOutput({
      tool: "pick",
      toolCallId: chat.lastMessage.parts.at(-1).toolCallId,
      output: "teal",
    });
    await expect
      .poll(() => [chat.status, ...said(chat)])
      .toEqual(["ready", "Paint it", "teal", "Teal it is."]);
    await chat.sendMessage({ text: "Count" });
    await chat.sendMessage({ text: "Count again", messageId: chat.messages[2].id });
    await (await load()).regenerate();
    const kept = ["Paint it", "teal", "Teal it is.", "Count again"];
    expect([said(model.requests.at(-1)), said(await load())]).toEqual([kept, [...kept, "Three."]]);
  },
);

test.each(["stdio", "HTTP"])("MCP over %s: a tool, an approval, and the agent", async (kind) => {
  const { root, listen, model, read } = await project([READ, "It is high."], FILES);
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } },
  );
  const asked = [];
  client.setRequestHandler("elicitation/create", ({ params }) => ({
    action: asked.push(params.message) > 1 ? "accept" : "decline",
    content: { approved: true },
  }));
  await client.connect(
    kind === "stdio"
      ? new StdioClientTransport({
          command: process.execPath,
          args: [MAIN, "mcp", ...model],
          cwd: root,
          env: { VICTOR_HOME: join(root, "../home") },
        })
      : await listen("serve").then(
          ({ address, headers }) =>
            new StreamableHTTPClientTransport(new URL("/mcp", address), { requestInit: { headers } }),
        ),
  );
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

  expect((await client.listTools()).tools).toContainEqual(
    expect.objectContaining({ name: "read_file", annotations: { readOnlyHint: true, openWorldHint: false } }),
  );
  expect(await call("read_file", { path: "a" })).toBe("high tide");
  expect([await call("write_file", WRITE.args), read("b")]).toEqual([
    expect.stringContaining("declined"),
    undefined,
  ]);
  await call("write_file", WRITE.args);
  expect([read("b"), asked[0]]).toEqual(["new", expect.stringMatching(/^Allow write_file\?.*\+new/s)]);
  expect(await call("agent_default", { task: "The tide?" })).toBe("It is high.");
});

test("victor mcp needs no model, and writes nothing for a client that cannot be asked", async () => {
  const { root, read } = await project([], FILES);
  const env = { VICTOR_HOME: join(root, "../home") };
  const { tools, close } = await connectMcp({
    mcpServers: {
      v: { command: process.execPath, args: [MAIN, "mcp", "--preset", "minimal"], cwd: root, env },
    },
  });
  onTestFinished(close);
  expect(tools.map(({ needsApproval }) => needsApproval)).toEqual(Array(5).fill(true));
  const write = tools
    .find(({ name }) => name === "v_write_file")
    .execute(WRITE.args, { signal: new AbortController().signal, isLocalOnly: () => false });
  await expect(write).rejects.toThrow(/elicitation/i);
  expect(read("b")).toBeUndefined();
});

test("our MCP client uses the reference filesystem server", async () => {
  const server = JSON.stringify(seldom("@modelcontextprotocol/server-filesystem/dist/index.js"));
  const config = `{ // As an editor saves it.\n "mcpServers": { "fs": { "command": "\${NODE}", "args": [${server}, "."], }, "off": { "disabled": true } } }`;
  const { victor, model, requests } = await project([calls("fs_read_text_file", { path: "a" }), "High."], {
    ...FILES,
    "mcp.json": config,
  });
  expect(
    await victor(["run", ...model, "--mcp", "mcp.json", "--yes", "The tide?"], "", {
      NODE: process.execPath,
    }),
  ).toMatchObject({ code: 0, stdout: "High.\n" });
  expect(requests[1].messages.at(-1).content).toBe("high tide");
  await expect(connectMcp(config)).rejects.toThrow("needs the variable NODE");
});

test("the command names an MCP server that does not start, and goes on", async () => {
  const bad = { command: process.execPath, args: ["-e", "console.error('No key')"] };
  const { victor, model } = await project(["Hello."], { "mcp.json": JSON.stringify({ servers: { bad } }) });
  expect(await victor(["run", ...model, "--mcp", "mcp.json", "Hi"])).toMatchObject({
    code: 0,
    stdout: "Hello.\n",
    stderr: expect.stringMatching(/"bad" did not connect.*No key/s),
  });
});

test("ACP: a turn with a permission, a cancel, and a session that is loaded again", async () => {
  const { start, model, read, root } = await project([WRITE, "Written.", HANGS], { "sub/a": "" });
  const { child } = start(["acp", ...model]);
  const updates = [];
  const bytes = Readable.toWeb(child.stdout).pipeThrough(new TextEncoderStream());
  await acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      expect(params.toolCall.content[0].content.text).toMatch(/^```diff\n.*\+new/s);
      // https://agentclientprotocol.com/protocol/tool-calls#status
      expect(params.toolCall.status).toBe("pending");
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), bytes), async (agent) => {
      await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
      const place = { cwd: join(root, "sub"), mcpServers: [] };
      const { sessionId } = await agent.request("session/new", place);
      const prompt = (text) =>
        agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      const kinds = () => updates.splice(0).map(({ sessionUpdate }) => sessionUpdate);

      expect(await prompt("Write")).toEqual({ stopReason: "end_turn" });
      expect(updates.flatMap(({ status }) => status ?? [])).toEqual(["pending", "in_progress", "completed"]);
      expect([read("sub/b"), kinds()]).toEqual([
        "new",
        ["tool_call", "tool_call_update", "tool_call_update", "agent_message_chunk"],
      ]);
      const hanging = prompt("Wait");
      await expect.poll(() => updates.length, { timeout: 30_000 }).toBe(1);
      await agent.notify("session/cancel", { sessionId });
      expect([await hanging, kinds().length]).toEqual([{ stopReason: "cancelled" }, 1]);
      await agent.request("session/load", { ...place, sessionId });
      expect(kinds()).toEqual([
        "user_message_chunk",
        "tool_call",
        "tool_call_update",
        "tool_call_update",
        "agent_message_chunk",
        "user_message_chunk",
        "agent_message_chunk", // what the stopped reply had said
      ]);
    });
});
