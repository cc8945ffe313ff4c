import * as acp from "@agentclientprotocol/sdk";
import { ulid } from "ulid";
import type { Agent } from "../../core/agent/agent.js";
import { replay } from "../../core/agent/replay.js";
import { messageOf } from "../../core/errors.js";
import { readEntries } from "../../core/journal/lease.js";
import { EditorSession } from "./session.js";

/** Makes the agent for an editor's folder, with the MCP servers that the editor has. */
export type OpenAgent = (folder: string, servers: readonly acp.McpServer[]) => Promise<Agent>;

/** The Agent Client Protocol, in which a session is a thread. */
export function acpAgent(open: OpenAgent, version: string) {
  const sessions = new Map<string, EditorSession>();
  const { initialize, session } = acp.methods.agent;

  /** The SDK would report any other error as "Internal error", and no more. */
  const worded = <T>(work: Promise<T>) =>
    work.catch((error) => Promise.reject(new acp.RequestError(-32603, messageOf(error))));

  return acp
    .agent({ name: "victor" })
    .onRequest(initialize, () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "victor", version },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        mcpCapabilities: { http: true },
      },
    }))
    .onRequest(session.new, async ({ params }) => {
      const sessionId = ulid();
      sessions.set(
        sessionId,
        new EditorSession(sessionId, await worded(open(params.cwd, params.mcpServers))),
      );
      return { sessionId };
    })
    .onRequest(session.load, async ({ params: { sessionId, cwd, mcpServers = [] }, client }) => {
      const agent = await worded(open(cwd, mcpServers));
      const entries = await readEntries(agent.store, sessionId);
      if (!entries.length) throw acp.RequestError.resourceNotFound(sessionId);
      const loaded = new EditorSession(sessionId, agent);
      sessions.set(sessionId, loaded);
      await loaded.restore(replay({ path: "", entries }), client);
      return {};
    })
    .onNotification(session.cancel, ({ params }) => sessions.get(params.sessionId)?.cancel())
    .onRequest(session.prompt, ({ params: { sessionId, prompt }, client, signal }) => {
      const known = sessions.get(sessionId);
      if (!known) throw acp.RequestError.resourceNotFound(sessionId);
      return worded(known.takeTurn(prompt, client, signal));
    });
}
