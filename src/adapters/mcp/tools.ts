import * as v from "valibot";
import { jsonSchema } from "../../core/agent/json-schema.js";
import { type Effect, type Tool, tool } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";

/** A server whose list never ends is refused after this many pages. */
const MAX_PAGES = 100;
const ANYTHING = ["read", "write", "exec", "network"] as const;
const OPTIONS = ["prefix", "effects", "needsApproval"] as const;

interface Listed {
  name: string;
  description?: string;
  inputSchema: object;
}

/** What is used of a connected `Client` of the official SDK. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: Listed[]; nextCursor?: string }>;
  callTool(
    params: { name: string; arguments: Record<string, unknown> },
    options: { signal: AbortSignal },
  ): Promise<object>;
}

export interface McpToolOptions {
  /** Goes before each name, to keep two servers apart. */
  prefix?: string;
  /** The default is all four. A server's own hints are not trusted. */
  effects?: readonly Effect[];
  needsApproval?: boolean;
}

/** Each tool of an MCP server, as one of ours. */
export async function fromMcp(client: McpClient, options: McpToolOptions = {}): Promise<Tool[]> {
  checkOptions("fromMcp()", options, OPTIONS);
  const { prefix, effects = ANYTHING, needsApproval } = options;
  return (await listed(client)).map(({ name, description = "", inputSchema }) =>
    tool({
      effects,
      needsApproval,
      name: nameOf(prefix, name),
      description,
      input: jsonSchema(inputSchema),
      execute: (args, { signal }) => call(client, name, args, signal),
    }),
  );
}

/** One tool that lists and calls all of a server's, for a window that their schemas would fill. */
export function mcpBridge(client: McpClient, options: McpToolOptions = {}): Tool {
  checkOptions("mcpBridge()", options, OPTIONS);
  const { prefix, effects = ANYTHING, needsApproval } = options;
  return tool({
    name: nameOf(prefix, "mcp"),
    description:
      "With no name, list the server's tools. With a name alone, show its input. With arguments, call it.",
    input: v.object({
      name: v.optional(v.string()),
      arguments: v.optional(v.record(v.string(), v.unknown())),
    }),
    effects,
    needsApproval: (input) => !!needsApproval && !!input.arguments,
    async execute({ name, arguments: args }, { signal }) {
      if (name && args) return call(client, name, args, signal);
      const tools = await listed(client);
      const wanted = tools.find((other) => other.name === name);
      if (wanted) return { description: wanted.description, input: wanted.inputSchema };
      return tools
        .map((other) => `${other.name}: ${other.description?.split(/\n|(?<=\.) /)[0] ?? ""}`)
        .join("\n");
    },
  });
}

const nameOf = (prefix: string | undefined, name: string) =>
  (prefix ? `${prefix}_${name}` : name).replace(/[^\w-]/g, "_").slice(0, 64);

async function listed(client: McpClient): Promise<Listed[]> {
  const all: Listed[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES; page++) {
    const { tools, nextCursor } = await client.listTools(cursor ? { cursor } : undefined);
    all.push(...tools);
    if (!nextCursor) return all;
    cursor = nextCursor;
  }
  throw new VictorError("service_failed", `The MCP server's list of tools has over ${MAX_PAGES} pages.`);
}

type Content = { type: string; text?: string; uri?: string; resource?: { text?: string; uri?: string } };

async function call(client: McpClient, name: string, args: Record<string, unknown>, signal: AbortSignal) {
  const reply: { content?: Content[]; structuredContent?: unknown; isError?: boolean } =
    await client.callTool({ name, arguments: args }, { signal });
  const texts = (reply.content ?? []).map(
    ({ type, text, uri, resource }) =>
      text ?? resource?.text ?? uri ?? resource?.uri ?? `[The ${type} is left out.]`,
  );
  if (reply.isError) throw new VictorError("service_failed", texts.join("\n"));
  return texts.length ? texts.join("\n") : reply.structuredContent;
}
