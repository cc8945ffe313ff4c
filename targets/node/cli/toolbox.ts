import { execFile } from "node:child_process";
import { relative, resolve, sep } from "node:path";
import { promisify } from "node:util";
import type { Tool } from "../../../src/core/agent/tool.js";
import { messageOf } from "../../../src/core/errors.js";
import { getOwn } from "../../../src/core/json.js";
import { braveSearch, presets, searxng, type ToolboxOptions } from "../../../src/tools/index.js";
import { victorHome } from "../home.js";
import { isWithin, programFolders } from "../sandbox/view.js";
import { type LocalShellOptions, localShell } from "../shell.js";
import { localWorkspace, programIn } from "../tools/local-workspace.js";
import { variable } from "../variables.js";
import { allowedHosts, enterAirgap } from "./airgap.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { openFolderIndex } from "./folder-index.js";
import { isTrusted } from "./plugins.js";
import { note } from "./terminal.js";

const SANDBOXES = { on: true, off: false, network: { network: true } };

export interface Toolbox {
  preset: string;
  options: ToolboxOptions;
  tools: Tool[];
  sandbox: LocalShellOptions["sandbox"];
}

/** The tools that the flags ask for, on the current folder. The preset `airgapped` also closes this process off. */
export async function openToolbox(flags: Flags): Promise<Toolbox> {
  const preset = flags.preset?.toLowerCase() ?? "default";
  const toolsOf = getOwn(presets, preset);
  if (!toolsOf) throw usageError(`There is no preset "${preset}". Use ${Object.keys(presets).join(", ")}.`);
  if (preset === "airgapped") enterAirgap(flags);

  const sandbox = preset !== "minimal" && (await chooseSandbox(flags, preset));
  const options: ToolboxOptions = {
    ...localWorkspace(flags.folder ?? ".", { sandbox }),
    ...(flags.files && { files: flags.files }),
    needsApproval: !flags.yes,
    secretFiles: secretFilesOf(flags),
    allowPrivate: allowedHosts(flags),
    ...((preset === "full" || flags.vertical) && (await extras(flags, !!sandbox))),
  };
  // A language server runs a project's own compiler and plugins, which --yes alone should not allow.
  if (!sandbox && !(await isTrusted(flags.folder))) options.languageServers = [];
  return { preset, options, sandbox, tools: toolsOf(options) };
}

/** Our own data where it lies in the folder, and then the patterns of VICTOR_SECRET_FILES, such as "!.env,vault/". */
export function secretFilesOf({ folder = ".", db }: Flags): string[] {
  const inside = (path: string | undefined, rest: string) => {
    if (!path || !isWithin(resolve(folder), resolve(path))) return [];
    const steps = relative(folder, path).split(sep).filter(Boolean);
    return steps.map((step) => `/${step.replace(/[\\*?[\]]/g, "\\$&")}`).join("") + rest;
  };
  const own = [
    ...["", "-wal", "-shm", "-journal"].map((ending) => inside(db, ending)),
    ...["/victor.db*", "/config.yaml", "/mcp.json", "/mcp-tokens/"].map((name) => inside(victorHome(), name)),
  ];
  const listed = variable("VICTOR_SECRET_FILES")?.split(",") ?? [];
  return [...own.flat(), ...listed.map((pattern) => pattern.trim())];
}

/** What keeps commands from being confined here, if anything does. */
export function sandboxProblem(folder = "."): Promise<string | undefined> {
  return localShell(folder, { sandbox: true })
    .run(":")
    .then(() => undefined, messageOf);
}

async function chooseSandbox({ sandbox: wish, folder }: Flags, preset: string) {
  const sandbox = getOwn(SANDBOXES, wish?.toLowerCase() ?? "on");
  if (sandbox === undefined) throw usageError(`--sandbox is on, off or network, not "${wish}".`);
  const problem = sandbox && (await sandboxProblem(folder));
  if (!problem) return sandbox;
  if (wish) throw usageError(problem);
  note(
    `${problem} ${preset === "airgapped" ? "So there is no shell." : "So a command can do whatever you can."}`,
    "yellow",
  );
  return false;
}

/** What only the preset `full` uses. Accounts come from variables, which no command inherits. */
async function extras(flags: Flags, isSandboxed: boolean): Promise<Partial<ToolboxOptions>> {
  const [searxngURL, braveKey] = [variable("SEARXNG_URL"), variable("BRAVE_API_KEY")];
  const [jiraURL, jiraToken] = [variable("JIRA_URL"), variable("JIRA_TOKEN")];
  const [slackToken, webhookURL] = [variable("SLACK_TOKEN"), variable("TEAMS_WEBHOOK_URL")];
  let index: ReturnType<typeof openFolderIndex> | undefined;
  return {
    index: () => (index ??= openFolderIndex(flags.folder ?? ".", flags)),
    gitAuthor: await gitAuthor(),
    docker:
      !isSandboxed && programIn(programFolders(), "docker") ? localShell(flags.folder ?? ".") : undefined,
    searchEngine: searxngURL ? searxng(searxngURL) : braveKey ? braveSearch(braveKey) : undefined,
    jira:
      jiraURL && jiraToken
        ? { baseURL: jiraURL, token: jiraToken, email: variable("JIRA_EMAIL") }
        : undefined,
    slack: slackToken ? { token: slackToken } : undefined,
    teams: webhookURL ? { webhookURL } : undefined,
  };
}

/** A sandbox hides the user's settings from git. */
async function gitAuthor(): Promise<ToolboxOptions["gitAuthor"]> {
  const setting = (key: string) =>
    promisify(execFile)("git", ["config", key]).then(
      ({ stdout }) => stdout.trim(),
      () => "",
    );
  const [name, email] = await Promise.all([setting("user.name"), setting("user.email")]);
  return name && email ? { name, email } : undefined;
}
