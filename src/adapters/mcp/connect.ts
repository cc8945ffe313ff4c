import type { Tool } from "../../core/agent/tool.js";
import type { MaybePromise } from "../../core/async.js";
import { messageOf, VictorError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import { isLoopback } from "../providers/http/endpoint.js";
import { Connection, type McpSignIn } from "./connection.js";
import { type OAuthSettings, type ServerSettings, serversIn } from "./settings.js";
import { checkToolOptions, listed, type McpToolOptions, type Source, toolsOf } from "./tools.js";

/** The options of `connectMcp()`. They apply to every server in the configuration. */
export interface ConnectOptions extends Omit<McpToolOptions, "prefix" | "local"> {
  /** The variables for `${NAME}` and `${NAME:-fallback}`. The default is none. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Makes the requests to servers that have a URL. The default is the global `fetch`. */
  fetch?: typeof fetch;
  /** Signs in to a server that asks for OAuth. On Node, pass what `mcpSignIn()` returns. */
  signIn?(server: { name: string; url: string; oauth?: OAuthSettings }): MaybePromise<McpSignIn>;
  /** Is told of each server that did not connect. The default warns on the console. If it throws, none stays open. */
  onFailure?(error: VictorError, server: string): void;
}

/** What `connectMcp()` returns: the tools of the servers that connected, and a way to disconnect. */
export interface McpConnection {
  /** The tools, for an agent. Each is named after its server, as in "files_read_file". */
  tools: Tool[];
  /** Disconnects from every server, and ends the programs that were started. */
  close(): Promise<void>;
}

const warn = ({ message }: VictorError) => console.warn(message);

/**
 * Connects to each MCP server of an `mcpServers` configuration, or of its JSON text, and returns their tools
 * for an agent. A server that fails to connect is left out, with a warning.
 */
export async function connectMcp(
  config: string | object,
  options: ConnectOptions = {},
): Promise<McpConnection> {
  checkOptions("connectMcp()", options, ["env", "fetch", "signIn", "onFailure", "effects", "needsApproval"]);
  checkToolOptions(options);
  const { env = {}, fetch, signIn, onFailure = warn, effects, needsApproval } = options;
  const connections: Connection[] = [];
  const close = async () => void (await Promise.all(connections.map((connection) => connection.close())));

  async function sourceOf(server: ServerSettings): Promise<Source[]> {
    const { name, url, oauth, headers = {}, local } = server;
    let client: Connection | undefined;
    try {
      const hasToken = Object.keys(headers).some((header) => /^authorization$/i.test(header));
      client = new Connection(
        server,
        url && !hasToken ? await signIn?.({ name, url, oauth }) : undefined,
        fetch,
      );
      connections.push(client);
      const tools = (await listed(client)).filter((tool) => isOffered(server, tool.name));
      const asks = !url || !isLoopback(new URL(url));
      return [{ client, tools, asks, options: { prefix: name, effects, needsApproval, local } }];
    } catch (error) {
      await client?.close();
      const problem = `The MCP server "${name}" did not connect, so its tools are left out: ${messageOf(error)}`;
      onFailure(new VictorError("service_failed", `${problem}\n${client?.log ?? ""}`.trim()), name);
      return [];
    }
  }

  const connecting = serversIn(config, env).map(sourceOf);
  await Promise.allSettled(connecting);
  try {
    return { tools: await toolsOf((await Promise.all(connecting)).flat()), close };
  } catch (error) {
    await close();
    throw error;
  }
}

function isOffered({ includeTools = ["*"], disabledTools = [] }: ServerSettings, tool: string): boolean {
  const isIn = (names: string[]) => names.includes(tool) || names.includes("*");
  return isIn(includeTools) && !isIn(disabledTools);
}
