import { Readable, Writable } from "node:stream";
import { type McpServer, ndJsonStream } from "@agentclientprotocol/sdk";
import { acpAgent } from "../../../../src/adapters/acp/agent.js";
import { getOrCreate } from "../../../../src/core/get-or-create.js";
import { Agents } from "../agents.js";
import { openThreads } from "../data.js";
import type { Flags } from "../flags.js";
import { toolsOf } from "../mcp-servers.js";
import { untilInputEnds } from "../stdin.js";
import { version } from "../version.js";

export async function serveAcp(flags: Flags): Promise<void> {
  const byFolder = new Map<string, Promise<Agents>>();
  async function agentsIn(folder: string): Promise<Agents> {
    return Agents.open(await openThreads({ ...flags, folder }), { ...flags, folder });
  }

  const agent = acpAgent(async (folder, servers) => {
    const agents = await getOrCreate(byFolder, folder, () => agentsIn(folder)).catch((error) => {
      byFolder.delete(folder);
      throw error;
    });
    const mcpServers = Object.fromEntries(servers.map((server) => [server.name, configOf(server)]));
    return agents.agentFor(
      {},
      servers.length ? await toolsOf({ mcpServers }, flags, flags.preset?.toLowerCase() ?? "") : [],
    );
  }, version());

  agent.connect(
    ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream),
  );
  await untilInputEnds();
  for (const opening of byFolder.values()) await opening.then((agents) => agents.close());
}

function configOf(server: McpServer): object {
  const named = (pairs: readonly { name: string; value: string }[] = []) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return "command" in server
    ? { ...server, env: named(server.env) }
    : { ...server, headers: named(server.headers) };
}
