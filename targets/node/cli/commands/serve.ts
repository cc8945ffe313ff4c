import type { Command } from "../flags.js";
import { AGENT_FLAGS } from "../flags.js";
import { chat } from "./chat.js";

// Each of these loads a library that no other command needs.
const LONG_RUNNING = AGENT_FLAGS.filter((name) => name !== "json");
const HTTP_FLAGS = ["port", "host", "token", "sync", "handlers", ...LONG_RUNNING] as const;

export const serve: Command = {
  summary: "Serve the agent, and any workflow or team files, over HTTP",
  operands: ["[file...]"],
  flags: [...HTTP_FLAGS, "json"],
  run: async (files, flags) => (await import("../surfaces/http.js")).serveHttp(files, flags, false),
};

export const ui: Command = {
  summary: "Serve the HTTP API and a chat in the browser",
  operands: ["[file...]"],
  flags: HTTP_FLAGS,
  run: async (files, flags) => (await import("../surfaces/http.js")).serveHttp(files, flags, true),
};

export const inspect: Command = {
  summary: "See in the browser what agents did, in this project, a database, an export or a running app",
  operands: ["[source-or-file...]"],
  flags: [
    "agent",
    "cases",
    "port",
    "host",
    "token",
    "header",
    "handlers",
    ...LONG_RUNNING.filter((name) => name !== "yes"),
  ],
  run: async (operands, flags) => (await import("../inspect/inspect.js")).runInspector(operands, flags),
};

export const tui: Command = {
  summary: "Chat in the terminal, with Markdown, a status line and slash commands",
  operands: [],
  flags: [...LONG_RUNNING, "thread", "continue", "plan"],
  run: (words, flags) => chat.run(words, { ...flags, tui: true }),
};

export const mcp: Command = {
  summary: "Serve the tools, and any workflow or team files, to an MCP client on stdio",
  operands: ["[file...]"],
  flags: ["handlers", ...LONG_RUNNING],
  run: async (files, flags) => (await import("../surfaces/mcp.js")).serveMcp(files, flags),
};

export const acp: Command = {
  summary: "Be the agent of an editor, by the Agent Client Protocol on stdio",
  operands: [],
  flags: LONG_RUNNING,
  run: async (_, flags) => (await import("../surfaces/acp.js")).serveAcp(flags),
};
