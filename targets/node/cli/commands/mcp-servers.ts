import { existsSync } from "node:fs";
import { mkdir, realpath, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { readMcpFile, serverListsIn } from "../../../../src/adapters/mcp/settings.js";
import { canonicalJson, tryParseJson } from "../../../../src/core/json.js";
import { typed } from "../../../../src/tools/run/command.js";
import { usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { usualMcpFile } from "../mcp-servers.js";
import { headersIn, pairsIn } from "../pairs.js";
import { note, print, printJson, printTable } from "../terminal.js";
import { readText } from "../text-file.js";

type Lists = ReturnType<typeof serverListsIn>;

const pathOf = (flags: Flags) => flags.mcp ?? usualMcpFile();
const textAt = (path: string) => (existsSync(path) && readText(path).trim()) || "{}";

/** Rewrites the file, which may hold keys, in one step and for this user alone. */
async function edit(given: string, change: (lists: Lists) => void): Promise<void> {
  const path = await realpath(given).catch(() => given);
  const text = textAt(path);
  const file = tryParseJson(text) as { mcpServers?: object } | undefined;
  if (canonicalJson(readMcpFile(text)) !== canonicalJson(readMcpFile(JSON.stringify(file ?? null))))
    throw usageError(`${path} has comments or other spellings that would be lost. Edit it by hand.`);
  if (!file || Array.isArray(file) || typeof file !== "object")
    throw usageError(`${path} is no MCP configuration.`);
  if (!serverListsIn(file).length) file.mcpServers = {};
  change(serverListsIn(file));
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.${process.pid}`, `${JSON.stringify(file, null, 2)}\n`, { mode: 0o600 });
  await rename(`${path}.${process.pid}`, path);
}

export const addServer: Command = {
  summary: 'Add an MCP server: a URL, or a command after "--"',
  operands: ["<name>", "<target...>"],
  flags: ["env", "header", "mcp"],
  async run([name = "", first = "", ...args], flags) {
    if (!/^[a-z\d][\w.-]*$/i.test(name))
      throw usageError(`"${name}" is no name for a server. Use letters, digits, dots and dashes.`);
    const isRemote = /^https?:\/\//i.test(first);
    if (!isRemote && /^(?:[\w.-]+:\d+(?:\/|$)|[\w-]+(?:\.[\w-]+)+\/)/.test(first) && !existsSync(first))
      throw usageError(`"${first}" looks like an address. Begin it with https:// or http://.`);
    if (isRemote ? flags.env || args.length : flags.header)
      throw usageError("A URL takes only --header, and a command only --env and its arguments.");
    if (!isRemote && /\s/.test(first) && !existsSync(first))
      throw usageError(`Give the command without quotes, as in: victor mcp add ${name} -- ${first}`);
    const server = isRemote
      ? { url: first, headers: headersIn(flags) }
      : { command: first, args, env: pairsIn(flags.env, /^(\w+)=(.*)$/, "--env NAME=value") };
    await edit(pathOf(flags), (lists) => {
      if (lists.some((list) => Object.hasOwn(list, name)))
        throw usageError(`There is a server "${name}" already. Remove it first.`);
      Object.assign(lists[0] as object, { [name]: server });
    });
    print(`Added ${name} to ${pathOf(flags)}.`);
  },
};

export const listServers: Command = {
  summary: "List the MCP servers whose tools the agent gets",
  operands: [],
  flags: ["mcp", "json"],
  async run(_, flags) {
    const entries = serverListsIn(readMcpFile(textAt(pathOf(flags)))).flatMap((list) => Object.entries(list));
    const rows = entries.map(([name, entry]) => {
      const { command = [], args = [], url, serverUrl, httpUrl, disabled, enabled } = Object(entry);
      const target = `${url ?? serverUrl ?? httpUrl ?? typed([command, args].flat().map(String))}`;
      return { name, target, enabled: !disabled && enabled !== false };
    });
    if (flags.json) return rows.forEach(printJson);
    if (!rows.length) return note("There are no MCP servers. Add one with victor mcp add.");
    printTable([
      ["NAME", "SERVER", ""],
      ...rows.map(({ name, target, enabled }) => [name, target, enabled ? "" : "disabled"]),
    ]);
  },
};

export const removeServer: Command = {
  summary: "Remove an MCP server",
  operands: ["<name>"],
  flags: ["mcp"],
  async run([name = ""], flags) {
    await edit(pathOf(flags), (lists) => {
      if (!lists.some((list) => Object.hasOwn(list, name)))
        throw usageError(`There is no server "${name}". See victor mcp list.`);
      for (const list of lists) delete list[name];
    });
    print(`Removed ${name}.`);
  },
};
