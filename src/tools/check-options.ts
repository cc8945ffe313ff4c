import { secretLimits } from "../core/agent/secret-files.js";
import { checkChoice, checkOptions } from "../core/options.js";
import type { ToolboxOptions } from "./registry.js";

const SETTINGS = ["needsApproval", "secretFiles", "maxOutputChars", "timeoutMs", "codeLimits"] as const;
const PORTS = ["files", "shell", "docker", "browser", "database", "fetch", "resolve"] as const;
const ENGINES = ["quickjs", "treeSitter", "languageServers", "index", "isomorphicGit", "workflows"] as const;
const ACCOUNTS = ["gitAuthor", "searchEngine", "jira", "slack", "teams"] as const;
const PERMISSIONS = ["allowPrivate", "allowDatabaseWrites"] as const;
/** What a vertical's kit has besides. A plugin may hand its whole kit to a preset. */
const OF_A_KIT = ["model", "embedder", "store", "use", "skills"] as const;

const FOR_THE_SHELL = "It belongs to localWorkspace(root, options) or localShell(root, options).";
const FOR_A_RULE = "It belongs to pathRules(), in the agent's policy.";
const ADVICE = {
  sandbox: FOR_THE_SHELL,
  env: FOR_THE_SHELL,
  deny: FOR_A_RULE,
  readOnly: FOR_A_RULE,
  use: "It belongs to the agent, or to a kit that has a model.",
  localOnly: "It belongs to a run. presets.airgapped() sets it on its tools.",
};

/**
 * Throws `invalid_argument` for an option that no built-in tool knows. It accepts the options of all of them,
 * so that one object can be passed to any. `where` names your function in the message.
 */
export function checkToolOptions(where: string, options: Partial<ToolboxOptions> | undefined): void {
  const isKit = !!(options as { model?: unknown } | undefined)?.model;
  const names = [...SETTINGS, ...PORTS, ...ENGINES, ...ACCOUNTS, ...PERMISSIONS];
  checkOptions(where, options, [...names, ...(isKit ? (OF_A_KIT as never) : [])], ADVICE);
  if (!options) return;

  checkChoice("needsApproval", options.needsApproval, [true, false]);
  checkChoice("allowDatabaseWrites", options.allowDatabaseWrites, [true, false]);
  secretLimits(options.secretFiles);
  checkOptions("codeLimits", options.codeLimits, ["timeoutMs", "megabytes"]);
  checkOptions("gitAuthor", options.gitAuthor, ["name", "email"]);
  checkOptions("jira", options.jira || undefined, ["baseURL", "token", "email"]);
  checkOptions("slack", options.slack || undefined, ["token"]);
  checkOptions("teams", options.teams || undefined, ["webhookURL"]);
  for (const server of options.languageServers ?? [])
    checkOptions("A language server", server, ["command", "languages", "initializationOptions"]);
}
