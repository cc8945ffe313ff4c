import * as v from "valibot";
import { Agent, memoryStore, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { createApp } from "./index.js";

/** An agent that pays when it is told to "Pay", hangs on "Wait", and otherwise counts its messages. */
export function cashier(store = memoryStore(), options = {}) {
  const paid = [];
  const pay = tool({
    name: "pay",
    description: "Pay",
    input: v.object({ to: v.string() }),
    needsApproval: true,
    execute: ({ to }, { metadata }) => paid.push({ to, metadata }) && `Paid ${to}`,
  });
  const model = scriptedModel(({ messages }, { signal, onDelta }) => {
    const [{ type, text }] = messages.at(-1).parts;
    if (type === "tool_result") return `Result: ${text}`;
    if (text === "Pay") return { calls: [{ name: "pay", args: { to: "Ada" } }] };
    if (text !== "Wait") return `Message ${messages.length}`;
    onDelta("content", "Hm");
    return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  });
  return { paid, model, pay, agent: new Agent({ model, tools: [pay], store, ...options }) };
}

/** What of a `cashier` is no option is left out. */
export function clientOf({ paid, model, pay, ...options }) {
  const app = createApp(options);
  const send = (path: string, body?: unknown, headers = {}, method = body === undefined ? "GET" : "POST") =>
    app.request(path, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
  return { app, send, json: async (...args) => (await send(...args)).json() };
}

export const STREAM = { accept: "text/event-stream" };

export const framesOf = (text: string) =>
  Array.from(text.matchAll(/^id: (.*)\ndata: (.*)\n\n/gm), ([, id, data]) => ({ id, ...JSON.parse(data) }));

/** Takes a served `cashier` through an approval and a cancelled run, over real HTTP. */
export async function visit(request: (path: string, body?: object, init?: object) => Promise<Response>) {
  const { interrupts } = await (await request("/threads/t/runs", { input: "Pay" })).json();
  const resumed = await request(
    "/threads/t/resume",
    { answers: { [interrupts[0].id]: { approved: true } } },
    { headers: STREAM },
  );
  const { text } = framesOf(await resumed.text()).at(-1).result;
  const waiting = await request("/threads/t/runs", { input: "Wait" }, { headers: STREAM });
  await request("/threads/t/cancel", {});
  await waiting.body.cancel();
  return [text, (await (await request("/threads/t")).json()).reason];
}

/** Signs in by the header "user". Names that begin with "staff" are staff. */
export function byHeader({ headers }) {
  const owner = headers.get("user");
  return (
    owner && { owner, staff: owner.startsWith("staff"), name: `${owner}@shop`, metadata: `note on ${owner}` }
  );
}

/** Calls a tool over MCP as a client that can ask its user. `request` posts a body with headers to a path. */
export async function callOverMcp(request, name: string, params: object) {
  const version = "2026-07-28";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  };
  const response = await request(
    "/mcp",
    { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, ...params, _meta } },
    {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": version,
      "mcp-method": "tools/call",
      "mcp-name": name,
    },
  );
  const { result, error } = await response.json();
  return result ?? error;
}
