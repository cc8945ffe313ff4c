import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Offer } from "../../../../src/adapters/catalog.js";
import { mcpServer } from "../../../../src/adapters/mcp/serve.js";
import { Agents } from "../agents.js";
import { requestedModel } from "../choose-model.js";
import { withThreads } from "../data.js";
import type { Flags } from "../flags.js";
import { assemble, localAgent } from "../local-agent.js";
import { loadServed, offerOf } from "../offer.js";
import { untilInputEnds } from "../stdin.js";
import { NO_MODEL } from "../workflow/load.js";

/** The client has a model of its own, so ours is looked for only if one is named or a file may need it. */
export function serveMcp(files: string[], flags: Flags): Promise<void> {
  const served = loadServed("mcp", files);
  return withThreads(flags, "create", async (store) => {
    const { provider, baseURL } = requestedModel(flags);
    const agents = provider || baseURL || files.length ? await Agents.open(store, flags) : undefined;
    const toolsAlone = async (): Promise<Offer> => {
      const { tools, use } = assemble(await localAgent(flags), NO_MODEL, store, true).options;
      return { tools, use, store };
    };
    const server = serveStdio(
      mcpServer(agents ? await offerOf(await agents.agentFor(), served, flags) : await toolsAlone()),
    );
    await untilInputEnds();
    await server.close();
    await agents?.close();
  });
}
