import type { Files } from "../../../src/core/ports/files.js";

/** Every flag of every command. One with a `value`, which is its name in the help, takes text. */
export const FLAGS = {
  model: { short: "m", value: "PROVIDER:ID", help: "The model, such as ollama:qwen3:4b" },
  "base-url": { value: "URL", help: "Where the model's server is" },
  profile: { short: "p", value: "NAME", help: "Models, settings and a budget from ~/.victor/config.yaml" },
  preset: { value: "NAME", help: "The tools: minimal, default, full or airgapped" },
  vertical: { value: "NAME", help: "A prompt, tools and policy for one kind of work. See victor verticals" },
  from: { value: "SPEC", help: "Where npm gets victor-edge (default: a copy of this one)" },
  sandbox: { value: "MODE", help: "Confine commands: on, off, or network (default: on where possible)" },
  "allow-host": { value: "HOST,...", help: "Private hosts that web tools or an airgapped model may use" },
  mcp: { value: "FILE", help: "MCP servers whose tools to add (default: ~/.victor/mcp.json)" },
  port: {
    value: "N",
    help: "The port to listen on (default: 8765, or 8766 for inspect; 0 takes a free one)",
  },
  host: { value: "ADDRESS", help: "The address to listen on (default: 127.0.0.1)" },
  token: {
    value: "TEXT",
    help: "The server's bearer token (default: VICTOR_TOKEN, or for a new server a new one)",
  },
  sync: { help: "Also be a hub, through which devices sync" },
  device: { value: "NAME", help: "What other devices call this one" },
  live: { help: "Keep syncing until Ctrl-C" },
  tui: { help: "With Markdown, a status line and slash commands, where the terminal can" },
  thread: { short: "t", value: "ID", help: "The thread to continue or create" },
  continue: { short: "c", help: "Continue the latest thread of this folder" },
  image: { value: "FILE", help: "A picture to send with the prompt. Give it once for each" },
  plan: { help: "Only read, and answer with a plan" },
  env: {
    short: "e",
    value: "NAME=VALUE",
    help: "A variable for the server's program. Give it once for each",
  },
  header: { value: '"NAME: VALUE"', help: "A header for the server's URL. Give it once for each" },
  db: {
    value: "FILE|URL",
    help: "Where threads are kept: a file or postgres://… (default: VICTOR_DB, or .victor/project.db)",
  },
  "max-steps": { value: "N", help: "How many replies one turn may take (default: 25)" },
  harness: { value: "on|off", help: "Help for a small model (default: on for an embedded one, or up to 3B)" },
  json: { help: "Print JSON, one value a line" },
  yes: { short: "y", help: "Allow every write and command without asking" },
  approve: { help: "Allow the calls that the thread is paused on, and no others" },
  decline: { help: "Refuse the calls that the thread is paused on" },
  input: { value: "JSON", help: "A workflow's first state, or @FILE to read it from" },
  handlers: { value: "MODULE", help: "A module that exports what a file names, such as handlers or scorers" },
  agent: { value: "MODULE", help: "A module that exports your `agent`, or `victor` for that of victor run" },
  cases: { value: "FILE", help: "Where turns are saved as cases (default: cases.jsonl)" },
  answer: { value: "TEXT", help: "The answer to the question that the workflow is paused on" },
  embedder: { value: "MODEL", help: "A hub name, a folder, ollama:ID or none (default: all-MiniLM-L6-v2)" },
  folder: { value: "FOLDER", help: "The indexed folder (default: this one)" },
  limit: { short: "n", value: "N", help: "How many results (default: 5)" },
  mode: { value: "MODE", help: "hybrid (the default), vector or keyword" },
  to: {
    value: "DIR",
    help: "Gather the model, the embedder and their engines for a machine with no network",
  },
  offline: { help: "Check that all works with no network, and that the copied files are whole" },
  baseline: { value: "FILE", help: "An earlier report, from --json, to compare with" },
  html: { value: "FILE", help: "Where to write the report as a page" },
  resume: { value: "ID", help: "Go on with the results of an earlier run" },
  rollback: { help: "Go back to the prompt before the last promotion" },
  "older-than": { value: "AGE", help: "How long a thread has been idle, such as 30d, 12h or 2w" },
  owner: { value: "NAME", help: "Only the threads of this owner" },
  "dry-run": { help: "List the threads that would go, and delete nothing" },
  takeover: { help: "Take the thread at once from a process or device that still holds it" },
  help: { short: "h", help: "Show this help" },
  version: { short: "v", help: "Show the version" },
} as const satisfies Record<string, Flag>;

export interface Flag {
  short?: string;
  value?: string;
  help: string;
}

export type FlagName = keyof typeof FLAGS;
export type Flags = {
  [Name in FlagName]?: (typeof FLAGS)[Name] extends { value: string } ? string : boolean;
} & {
  /** Each `--model`, for a command that takes several. */
  models?: string[];
  /** The folder's files as an editor has them, with their unsaved changes. */
  files?: Files;
};

/** The flags of a command that runs the agent. */
export const AGENT_FLAGS = [
  "model",
  "base-url",
  "profile",
  "preset",
  "vertical",
  "embedder",
  "sandbox",
  "allow-host",
  "mcp",
  "db",
  "max-steps",
  "harness",
  "json",
  "yes",
] as const;

/** Those among them that `eval` takes for that agent. */
export const OF_OWN_AGENT = ["preset", "harness", "plan", "max-steps", "mcp"] as const;

export interface Command {
  summary: string;
  /** As the help shows them, and as they are counted: `<required>`, `[optional]` and `[several...]`. */
  operands: readonly string[];
  flags: readonly FlagName[];
  /** Set if `--model` may be given more than once. */
  takesModels?: boolean;
  /** Returns the exit code, or nothing for 0. */
  run(operands: string[], flags: Flags): Promise<number | void>;
}
