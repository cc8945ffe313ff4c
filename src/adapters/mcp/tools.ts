import * as v from "valibot";
import { jsonSchema } from "../../core/agent/json-schema.js";
import { type Effect, onlyReads, type Tool, tool } from "../../core/agent/tool.js";
import { digestOf } from "../../core/digest.js";
import { VictorError } from "../../core/errors.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { keptHome } from "../kept-home.js";
import { outputOf } from "./results.js";
import { currentDraft } from "./schema.js";

/** A server whose list never ends is refused after this many pages. */
const MAX_PAGES = 100;
const MAX_NAME = 64;
const DIGEST_CHARS = 8;
const ANYTHING = ["read", "write", "exec", "network"] as const;
const OPTIONS = ["prefix", "effects", "needsApproval", "local"] as const;

interface Listed {
  name: string;
  description?: string;
  inputSchema: object;
  outputSchema?: object;
}

/** A connected `Client` of the official MCP SDK, or any object with the two methods of it that are used. */
export interface McpClient {
  readonly transport?: unknown;
  listTools(params?: { cursor?: string }): Promise<{ tools: Listed[]; nextCursor?: string }>;
  callTool(
    params: { name: string; arguments: Record<string, unknown> },
    options: { signal: AbortSignal },
  ): Promise<object>;
}

/** Says how an MCP server's tools are named, and how far they are trusted. */
export interface McpToolOptions {
  /** Goes before each tool's name, to keep two servers apart. */
  prefix?: string;
  /**
   * The effects that its tools are taken to have. The default is all four, since a server's own hints are not
   * trusted.
   */
  effects?: readonly Effect[];
  /**
   * Whether a person must approve each call. By default they must, unless `effects` only read, the server is
   * on the loopback, or the client is a plain object with no transport.
   */
  needsApproval?: boolean;
  /** Says that the server sends nothing off this machine, so a local-only thread may call it. */
  local?: boolean;
}

/** A server, and those of its tools that are offered. */
export interface Source {
  client: McpClient;
  tools: Listed[];
  options: McpToolOptions;
  /** Whether its calls ask first where the options do not say. */
  asks: boolean;
}

/** Returns the tools of an MCP client that you have connected yourself, for an agent to use. */
export async function fromMcp(client: McpClient, options: McpToolOptions = {}): Promise<Tool[]> {
  checkOptions("fromMcp()", options, OPTIONS);
  checkToolOptions(options);
  return toolsOf([{ client, options, asks: "transport" in client, tools: await listed(client) }]);
}

export function checkToolOptions({ needsApproval, local }: McpToolOptions): void {
  checkChoice("needsApproval", needsApproval, [true, false]);
  checkChoice("local", local, [true, false]);
}

/** A name that is too long, or that two tools would share, ends in a digest of the server's and the tool's own. */
export function toolsOf(sources: Source[]): Promise<Tool[]> {
  const all = sources.flatMap((source) =>
    source.tools.map((offered) => ({ source, offered, name: nameOf(source.options.prefix, offered.name) })),
  );
  const uses = new Map<string, number>();
  for (const { name } of all) uses.set(name, (uses.get(name) ?? 0) + 1);
  return Promise.all(
    all.map(async ({ source, offered, name }) => {
      if (name.length <= MAX_NAME && uses.get(name) === 1) return toolOf(name, offered, source);
      const digest = await digestOf([source.options.prefix ?? "", offered.name]);
      const ending = digest.replace(/\W/g, "").slice(0, DIGEST_CHARS);
      return toolOf(`${name.slice(0, MAX_NAME - DIGEST_CHARS - 1)}_${ending}`, offered, source);
    }),
  );
}

function toolOf(name: string, offered: Listed, { client, options, asks }: Source): Tool {
  const made = tool({
    name,
    description: offered.description ?? "",
    input: jsonSchema(offered.inputSchema),
    effects: options.effects ?? ANYTHING,
    needsApproval: asksFirst(options, asks),
    execute: (args, { signal }) => call(client, offered.name, args, signal, offered),
  });
  return keptHome(made, () => !options.local);
}

/**
 * Makes one tool through which a model lists and calls all the tools of an MCP server. Use it when their
 * schemas would fill the context window.
 */
export function mcpBridge(client: McpClient, options: McpToolOptions = {}): Tool {
  checkOptions("mcpBridge()", options, OPTIONS);
  checkToolOptions(options);
  let known: Listed[] = [];
  const bridge = tool({
    name: nameOf(options.prefix, "mcp").slice(0, MAX_NAME),
    description:
      "With no name, list the server's tools. With a name alone, show its input. With arguments, call it.",
    input: v.object({
      name: v.optional(v.string()),
      arguments: v.optional(v.record(v.string(), v.unknown())),
    }),
    effects: options.effects ?? ANYTHING,
    needsApproval: (input) => asksFirst(options, "transport" in client) && !!input.arguments,
    async execute({ name, arguments: args }, { signal }) {
      const wanted = () => known.find((other) => other.name === name);
      if (name && args) return call(client, name, args, signal, wanted());
      known = await listed(client);
      const { description, inputSchema } = wanted() ?? {};
      if (inputSchema) return { description, input: inputSchema };
      return known
        .map((other) => `${other.name}: ${other.description?.split(/\n|(?<=\.) /)[0] ?? ""}`)
        .join("\n");
    },
  });
  return keptHome(bridge, () => !options.local);
}

const asksFirst = ({ needsApproval, effects = ANYTHING }: McpToolOptions, byDefault: boolean) =>
  needsApproval ?? (byDefault && !onlyReads({ effects }));

const nameOf = (prefix: string | undefined, name: string) =>
  (prefix ? `${prefix}_${name}` : name).replace(/[^\w-]/g, "_");

/** All of a server's tools, with their schemas in the current draft. */
export async function listed(client: McpClient): Promise<Listed[]> {
  const all = new Map<string, Listed>();
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES; page++) {
    const { tools, nextCursor } = await client.listTools(cursor ? { cursor } : undefined);
    for (const { inputSchema, outputSchema, ...rest } of tools)
      all.set(rest.name, {
        ...rest,
        inputSchema: currentDraft(inputSchema),
        outputSchema: outputSchema && currentDraft(outputSchema),
      });
    if (!nextCursor) return [...all.values()];
    cursor = nextCursor;
  }
  throw new VictorError("service_failed", `The MCP server's list of tools has over ${MAX_PAGES} pages.`);
}

async function call(
  client: McpClient,
  name: string,
  args: Record<string, unknown>,
  signal: AbortSignal,
  toolDefinition: Listed | undefined,
) {
  // The SDK asks for progress only if someone listens. It checks the result by the definition that it is given.
  const options = { signal, onprogress() {}, resetTimeoutOnProgress: true, toolDefinition };
  return outputOf(await client.callTool({ name, arguments: args }, options));
}
