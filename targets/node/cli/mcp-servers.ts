import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "../../../src/core/agent/tool.js";
import { victorHome } from "../home.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { note } from "./terminal.js";
import { readText } from "./text-file.js";

export const usualMcpFile = () => join(victorHome(), "mcp.json");

/**
 * The tools of the MCP servers in `--mcp`, or else in the user's mcp.json. A project's own file is read only
 * when it is named, since it says which programs to start.
 */
export async function configuredTools(flags: Flags, preset: string): Promise<Tool[]> {
  const usual = usualMcpFile();
  const file = flags.mcp ?? (/^(?:default|full)$/.test(preset) && existsSync(usual) ? usual : undefined);
  return file ? toolsOf(readText(file), flags, preset) : [];
}

/** A server that is a program ends with this process, when its input closes. */
export async function toolsOf(config: string | object, flags: Flags, preset: string): Promise<Tool[]> {
  if (preset === "airgapped")
    throw usageError("An airgapped run uses no MCP server, since nothing confines one.");
  const { connectMcp } = await import("../../../src/adapters/mcp/connect.js");
  const { mcpSignIn } = await import("../mcp-sign-in.js");
  const { tools } = await connectMcp(config, {
    env: process.env,
    needsApproval: !flags.yes,
    signIn: mcpSignIn(),
    onFailure: ({ message }) => note(message, "yellow"),
  });
  return tools;
}
