// Reads a file of MCP servers, as any of the common clients writes it.
import * as v from "valibot";
import { invalidArgument, messageOf } from "../../core/errors.js";
import { getOwn, isPlainObject } from "../../core/json.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { mapNumbers, repairJson, tryParseWritten } from "../../core/written-json.js";
import { unfenced } from "../../core/yaml/pasted.js";
import type { Program } from "./no-stdio.js";

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
/** Gemini CLI's `$NAME`, as a whole value or a header's credential. Elsewhere a `$` may be meant as it is. */
const BARE_VARIABLE = /^((?:\w+ )?)\$([A-Z_][A-Z\d_]*)$/;
/** What only the editor can fill in. */
const EDITORS_VARIABLE = /\$\{(?:input|command|config):[^}]*\}/;
/** What editors write beside a server's settings. None of it forbids anything. */
const PASSED_OVER = [
  "name",
  "description",
  "version",
  "gallery",
  "autoApprove",
  "alwaysAllow",
  "trust",
  "_meta",
];
/** Other clients' names for our settings. */
const OTHER_NAMES: Record<string, string> = {
  serverUrl: "url",
  httpUrl: "url",
  transport: "type",
  transportType: "type",
  excludeTools: "disabledTools",
  tools: "includeTools",
};
/** Keys at the top of a file that limit its servers in a way that we do not. */
const UNKNOWN_LIMIT = /^(?:sandbox$|(?:allow|denied|enabled|disabled|exclude).*mcp)/i;
/** Cline counts a timeout in seconds, up to this many. Gemini CLI and Copilot count milliseconds. */
const MOST_SECONDS = 3600;
const MOST_MS = 2 ** 31 - 1;

export type Variables = Readonly<Record<string, string | undefined>>;

/** For a server that does not let clients register themselves. */
export interface OAuthSettings {
  clientId?: string;
  clientSecret?: string;
  callbackPort?: number;
}

export interface ServerSettings extends Partial<Program> {
  name: string;
  type?: string;
  url?: string;
  headers?: Record<string, string>;
  oauth?: OAuthSettings;
  includeTools?: string[];
  disabledTools?: string[];
  local?: boolean;
  /** In milliseconds. */
  timeout?: number;
}

/** The objects of a file that hold servers by name. */
export function serverListsIn(file: unknown): Record<string, unknown>[] {
  const { mcpServers, servers, mcp } = Object(file);
  return [mcpServers, servers, mcp?.servers].filter((list) => list && typeof list === "object");
}

/** The servers that are switched on. */
export function serversIn(config: string | object, env: Variables): ServerSettings[] {
  const file = (typeof config === "string" ? readMcpFile(config) : config) ?? {};
  const lists = serverListsIn(file);
  if (!lists.length) throw invalidArgument('The MCP configuration has no "mcpServers".');
  const limit = Object.keys(file).find((key) => UNKNOWN_LIMIT.test(key));
  if (limit)
    throw invalidArgument(
      `The MCP configuration has "${limit}", which would be ignored. Remove it, and switch servers off with "disabled".`,
    );

  const names = v.optional(v.array(v.string()));
  const { allowed, excluded } = read(v.object({ allowed: names, excluded: names }), file.mcp ?? {}, "mcp");
  const entries = lists.flatMap((list) => Object.entries(list));
  return entries
    .filter(
      ([name, entry]) => (allowed?.includes(name) ?? true) && !excluded?.includes(name) && isOn(name, entry),
    )
    .map(([name, entry]) => {
      const schema = serverSchema(name, env);
      return { name, ...read(schema, inOurWords(name, entry, Object.keys(schema.entries)), name) };
    });
}

function read<Output>(schema: v.GenericSchema<unknown, Output>, value: unknown, where: string): Output {
  const { success, output, issues } = v.safeParse(schema, value);
  if (success) return output;
  const path = [where, v.getDotPath(issues[0])].filter(Boolean).join(".");
  throw invalidArgument(`The MCP configuration has a mistake at "${path}": ${issues[0].message}.`);
}

function serverSchema(server: string, env: Variables) {
  const expand = (_: string, name: string, fallback?: string) => {
    const value = getOwn(env, name) || fallback;
    if (value === undefined)
      throw invalidArgument(
        `The MCP server "${server}" needs the variable ${name}. Give it in the option \`env\`, or mark the server "disabled".`,
      );
    return value;
  };
  const written = v.pipe(
    v.union([v.string(), v.number(), v.boolean()]),
    v.transform(String),
    v.check(
      (value) => !EDITORS_VARIABLE.test(value),
      ({ input }) =>
        `Only an editor can fill in ${EDITORS_VARIABLE.exec(input)}. Use a variable, as in \${NAME}`,
    ),
  );
  const expanded = v.transform((value: string) => value.replace(VARIABLE, expand));
  const text = v.pipe(written, expanded);
  const braced = v.transform((value: string) =>
    value.replace(BARE_VARIABLE, (_, start, name) => `${start}\${${name}}`),
  );
  const texts = v.optional(v.record(v.string(), v.pipe(written, braced, expanded)));
  const number = v.pipe(text, v.transform(Number), v.number(), v.gtValue(0), v.maxValue(MOST_MS));
  const milliseconds = v.transform((value: number) => (value <= MOST_SECONDS ? value * 1000 : value));
  const kind = v.pipe(
    v.string(),
    v.toLowerCase(),
    v.transform((type) => type.replace(/^streamable[-_]?/, "").replace(/^local$/, "stdio")),
    v.picklist(["stdio", "http", "sse"]),
  );
  return v.pipe(
    v.object({
      type: v.optional(kind),
      command: v.optional(text),
      args: v.optional(v.array(text)),
      env: texts,
      cwd: v.optional(text),
      url: v.optional(text),
      headers: texts,
      oauth: v.optional(
        v.strictObject({
          clientId: v.optional(text),
          clientSecret: v.optional(text),
          callbackPort: v.optional(number),
        }),
      ),
      includeTools: v.optional(v.array(text)),
      disabledTools: v.optional(v.array(text)),
      timeout: v.optional(v.pipe(number, milliseconds)),
      local: v.optional(v.boolean()),
      disabled: v.optional(v.boolean()),
      enabled: v.optional(v.boolean()),
    }),
    v.check(({ command, url }) => !command !== !url, "A server has either a command or a url"),
    v.check(({ url }) => !url || /^https?:\/\//i.test(url), "A url starts with http:// or https://"),
    v.check(
      ({ type, command }) => !type || (type === "stdio") === !!command,
      "Only the type stdio has a command",
    ),
  );
}

function isOn(name: string, entry: unknown): boolean {
  const { disabled, enabled } = isPlainObject(entry) ? entry : ({} as Record<string, unknown>);
  checkChoice(`The MCP server "${name}": disabled`, disabled, [true, false]);
  checkChoice(`The MCP server "${name}": enabled`, enabled, [true, false]);
  return !disabled && enabled !== false;
}

/** Refuses what we would ignore, since it may be a limit. */
function inOurWords(name: string, entry: unknown, known: string[]): unknown {
  if (!isPlainObject(entry)) return entry;
  const where = `The MCP server "${name}"`;
  const own = new Map<string, unknown>();
  for (const [key, value] of Object.entries(entry)) {
    if (PASSED_OVER.includes(key)) continue;
    const ours = getOwn(OTHER_NAMES, key) ?? key;
    if (own.has(ours) && own.get(ours) !== value)
      throw invalidArgument(`${where} gives "${ours}" twice, under two names. Keep one.`);
    own.set(ours, value);
  }
  const settings: Record<string, unknown> = Object.fromEntries(own);
  checkOptions(where, settings, known);
  return settings;
}

/** Editors allow comments and trailing commas in this file. A number stays as it is typed, so 3.10 is not 3.1. */
export function readMcpFile(text: string) {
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
