import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import * as v from "valibot";
import { stdioTransport } from "#mcp-stdio";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { getOwn, isPlainObject } from "../../core/json.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { mapNumbers, repairJson, tryParseWritten } from "../../core/written-json.js";
import { unfenced } from "../../core/yaml/pasted.js";
import { fromMcp, type McpToolOptions } from "./tools.js";

const LOG_CHARS = 500;
const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
const SETTINGS = ["command", "args", "env", "cwd", "url", "headers", "disabled", "enabled"];
/** What editors write beside those. None of it forbids anything. */
const PASSED_OVER = [
  "type",
  "transport",
  "transportType",
  "name",
  "description",
  "version",
  "gallery",
  "timeout",
  "autoApprove",
  "alwaysAllow",
  "trust",
  "_meta",
];

export interface ConnectOptions extends Omit<McpToolOptions, "prefix"> {
  /** The variables for `${NAME}` and `${NAME:-fallback}`. The default is none. */
  env?: Readonly<Record<string, string | undefined>>;
  fetch?: typeof fetch;
}

export interface McpConnection {
  /** Each is named after its server, as in "files_read_file". */
  tools: Tool[];
  close(): Promise<void>;
}

/** Connects to each server of an `mcpServers` configuration, or of its JSON text. If one fails, none stays open. */
export async function connectMcp(
  config: string | object,
  options: ConnectOptions = {},
): Promise<McpConnection> {
  checkOptions("connectMcp()", options, ["env", "fetch", "effects", "needsApproval"]);
  const { env = {}, fetch, ...toolOptions } = options;
  const clients: Client[] = [];
  const close = async () => void (await Promise.allSettled(clients.map((client) => client.close())));

  const connecting = serversIn(config, env).map(async ([name, { command, args, env, cwd, url, headers }]) => {
    const client = new Client({ name: "victor-edge", version: "1" });
    let log = "";
    const onLog = (text: string) => {
      log = (log + text).slice(-LOG_CHARS);
    };
    clients.push(client);
    try {
      const remote = () =>
        new StreamableHTTPClientTransport(new URL(url as string), { requestInit: { headers }, fetch });
      await client.connect(command ? stdioTransport({ command, args, env, cwd }, onLog) : remote());
      return await fromMcp(client, { ...toolOptions, prefix: name });
    } catch (cause) {
      throw new VictorError(
        "service_failed",
        `The MCP server "${name}" did not connect: ${messageOf(cause)}\n${log}`.trim(),
        { cause },
      );
    }
  });
  const failure = (await Promise.allSettled(connecting)).find((outcome) => outcome.status === "rejected");
  if (!failure) return { tools: (await Promise.all(connecting)).flat(), close };
  await close();
  throw failure.reason;
}

function serversIn(config: string | object, env: NonNullable<ConnectOptions["env"]>) {
  const expand = (_: string, name: string, fallback?: string) => {
    const value = getOwn(env, name) || fallback;
    if (value === undefined) throw invalidArgument(`The MCP configuration needs the variable ${name}.`);
    return value;
  };
  const text = v.pipe(
    v.union([v.string(), v.number(), v.boolean()]),
    v.transform((value) => `${value}`.replace(VARIABLE, expand)),
  );
  const texts = v.optional(v.record(v.string(), text));
  const server = v.pipe(
    v.object({
      command: v.optional(text),
      args: v.optional(v.array(text)),
      env: texts,
      cwd: v.optional(text),
      url: v.optional(text),
      headers: texts,
    }),
    v.check(({ command, url }) => !command !== !url, "A server has either a command or a url"),
  );

  const { mcpServers, servers = mcpServers } = (typeof config === "string" ? parsed(config) : config) ?? {};
  if (!servers || typeof servers !== "object")
    throw invalidArgument('The MCP configuration has no "mcpServers".');
  const enabled = Object.entries(servers).filter(([name, entry]) => isInUse(name, entry));
  const { success, output, issues } = v.safeParse(v.record(v.string(), server), Object.fromEntries(enabled));
  if (success) return Object.entries(output);
  throw invalidArgument(
    `The MCP configuration has a mistake at "${v.getDotPath(issues[0])}": ${issues[0].message}.`,
  );
}

/** Refuses what we would ignore in a server that is used. It may be a limit, such as a list of tools to leave out. */
function isInUse(name: string, entry: unknown): boolean {
  if (!isPlainObject(entry)) return true;
  const where = `The MCP server "${name}"`;
  const { disabled, enabled } = entry;
  checkChoice(`${where}: disabled`, disabled, [true, false]);
  checkChoice(`${where}: enabled`, enabled, [true, false]);
  if (disabled || enabled === false) return false;
  const own: Record<string, unknown> = Object.fromEntries(
    Object.entries(entry).filter(([key]) => !PASSED_OVER.includes(key)),
  );
  checkOptions(where, own, SETTINGS);
  return true;
}

/** Editors allow comments and trailing commas in this file. A number stays as it is typed, so 3.10 is not 3.1. */
function parsed(text: string) {
  try {
    const json = repairJson(
      unfenced(text)
        .trim()
        .replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, "$1"),
    );
    const written = tryParseWritten(json);
    // JSON.parse names the fault.
    return written === undefined ? JSON.parse(json) : mapNumbers(written, (number) => number.text);
  } catch (error) {
    throw invalidArgument(`The MCP configuration is not JSON: ${messageOf(error)}`);
  }
}
