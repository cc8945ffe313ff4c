import { onTestFinished } from "vitest";
import { callerOf } from "../../tools/caller.fixture.js";
import { connectMcp } from "./index.js";

export const URL_OF_SERVER = "https://sea.example/mcp";
export const says = (text) => ({ content: [{ type: "text", text }] });
export const toolNamed = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });

/**
 * A server of version 2025-11-25, as a `fetch`. It refuses a request with no session, or with one that ended:
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management
 */
export function sessionServer(tools = [toolNamed("act")], answer = (_params, _id) => says("ok")) {
  const [sessions, calls] = [new Set(), []];
  let opened = 0;
  async function fetch(_, { method: verb, headers, body }) {
    const session = new Headers(headers).get("mcp-session-id");
    const { id, method, params } = JSON.parse(body ?? "{}");
    const reply = (result, headers) => Response.json({ jsonrpc: "2.0", id, result }, { headers });
    if (method === "initialize") {
      sessions.add(`s${++opened}`);
      const serverInfo = { name: "sea", version: "1" };
      return reply(
        { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo },
        { "mcp-session-id": `s${opened}` },
      );
    }
    if (!sessions.has(session)) return new Response("No such session", { status: session ? 404 : 400 });
    if (verb === "DELETE") sessions.delete(session);
    if (id === undefined) return new Response(null, { status: verb === "GET" ? 405 : 202 });
    if (method === "tools/list") return reply({ tools });
    calls.push(params);
    const result = await answer(params, id);
    return result instanceof Response ? result : reply(result);
  }
  return { fetch, sessions, calls, opened: () => opened };
}

/** Connects to one server, called "sea". Its calls do not ask, and a failure to connect is thrown. */
export async function connected(fetch, settings = {}, options = {}) {
  const onFailure = (error) => {
    throw error;
  };
  const connection = await connectMcp(
    { mcpServers: { sea: { url: URL_OF_SERVER, ...settings } } },
    { fetch, needsApproval: false, onFailure, ...options },
  );
  onTestFinished(connection.close);
  const run = (name, args = {}) =>
    connection.tools
      .find((tool) => tool.name === name)
      .execute(args, { signal: new AbortController().signal, isLocalOnly: () => false });
  return {
    ...connection,
    ...callerOf(connection.tools),
    run,
    names: connection.tools.map(({ name }) => name),
  };
}
