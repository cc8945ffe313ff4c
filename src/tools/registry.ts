import type { Tool } from "../core/agent/tool.js";
import type { Shell } from "../core/ports/shell.js";
import { notesTool, tasksTool } from "./agent/notes.js";
import { auditTool, cacheTool } from "./agent/records.js";
import { type Invocable, workflowTool } from "./agent/run-workflow.js";
import { checkToolOptions } from "./check-options.js";
import { type LanguageOptions, languageTools } from "./code/language-tools.js";
import { pipelineTool } from "./code/pipeline.js";
import { securityTool } from "./code/security.js";
import { type SemanticOptions, semanticSearchTool } from "./code/semantic-search.js";
import { type StructureOptions, structureTools } from "./code/structure.js";
import { verifyTool } from "./code/verify.js";
import { fileTools } from "./files/basics.js";
import {
  deleteFileTool,
  editFilesTool,
  moveFileTool,
  replaceTool,
  scaffoldTool,
} from "./files/many-files.js";
import { editNotebookTool, readNotebookTool } from "./files/notebook.js";
import { diffTool, patchTool } from "./files/patch.js";
import { undoTool } from "./files/undo.js";
import { conflictTools } from "./git/conflicts.js";
import { type GitOptions, gitPushTool, gitTools } from "./git/tools.js";
import type { WorkspaceOptions } from "./options.js";
import { runningPrograms, sendingOut } from "./outward.js";
import { type CodeOptions, codeTool } from "./run/code.js";
import { type DatabaseOptions, databaseTools } from "./run/database.js";
import { dependenciesTool } from "./run/dependencies.js";
import { dockerTool } from "./run/docker.js";
import { shellTool } from "./run/shell.js";
import { testsTool } from "./run/tests.js";
import { type JiraAccount, jiraTools } from "./services/jira.js";
import { slackTools, teamsTool } from "./services/messaging.js";
import { type Browser, browseTool } from "./web/browse.js";
import type { WebOptions } from "./web/guard.js";
import { type SearchEngine, webSearchTool } from "./web/search.js";
import { fetchTool, requestTool } from "./web/tools.js";

type Engines = CodeOptions & DatabaseOptions & LanguageOptions & SemanticOptions & StructureOptions;

/**
 * What `presets` and `toolRegistry()` make the built-in tools from. Only `files` is required. A tool that
 * needs something which is not given here, such as a shell or an account, is left out.
 */
export interface ToolboxOptions
  extends GitOptions,
    WebOptions,
    Partial<Omit<Engines, keyof WorkspaceOptions>> {
  /** Adds the tool `browse`. */
  browser?: Browser;
  /** Adds the tool `web_search`. `searxng()` and `braveSearch()` make one. */
  searchEngine?: SearchEngine;
  /**
   * Adds the tool for Docker. Give a shell that reaches the Docker engine, which one in a sandbox does not.
   */
  docker?: Shell;
  /** Adds the tools that search and change Jira issues. */
  jira?: JiraAccount;
  /** Adds the tools for Slack. */
  slack?: { token: string };
  /** Adds the tool that posts to Microsoft Teams. */
  teams?: { webhookURL: string };
  /** Adds the tool `run_workflow`, which runs these compiled workflows or graphs by name. */
  workflows?: Readonly<Record<string, Invocable>>;
}

/** The name of a group of built-in tools in `toolRegistry()`. */
export type ToolCategory = "files" | "code" | "git" | "run" | "database" | "web" | "services" | "agent";

type Made = Tool | Tool[] | false | undefined;

/** Every built-in tool that these options can make, by category. Later versions may add tools and categories. */
export function toolRegistry(options: ToolboxOptions): Record<ToolCategory, Tool[]> {
  checkToolOptions("toolRegistry()", options);
  const {
    shell,
    index,
    treeSitter,
    languageServers,
    quickjs,
    database,
    browser,
    searchEngine,
    docker,
    jira,
    slack,
    teams,
    workflows,
  } = options;
  const hasPrograms = !!shell?.root;
  const each = (...makers: ((options: WorkspaceOptions) => Tool)[]) => makers.map((make) => make(options));
  const outward = (...tools: Tool[]) => tools.map((tool) => sendingOut(options, tool));
  const present = (...made: Made[]) => made.flatMap((tools) => tools || []);
  return {
    files: present(
      fileTools(options),
      each(editFilesTool, patchTool, replaceTool, moveFileTool, deleteFileTool, undoTool, diffTool),
      each(scaffoldTool, readNotebookTool, editNotebookTool),
    ),
    code: present(
      treeSitter && structureTools({ ...options, treeSitter }),
      index && semanticSearchTool({ ...options, index }),
      hasPrograms && !!languageServers?.length && languageTools({ ...options, languageServers }),
      each(verifyTool, securityTool, pipelineTool),
    ),
    git: present(
      gitTools(options),
      conflictTools(options),
      hasPrograms && !shell.offline && outward(gitPushTool(options)),
    ),
    run: present(
      shell && shellTool(shell, options),
      quickjs && codeTool({ ...options, quickjs }),
      hasPrograms && each(testsTool, dependenciesTool).map((tool) => runningPrograms(options, tool)),
      docker && dockerTool(docker, options),
    ),
    database: present(database && databaseTools({ ...options, database })),
    web: present(
      outward(...each(fetchTool, requestTool)),
      searchEngine && outward(webSearchTool(searchEngine, options)),
      browser && outward(browseTool(browser, options)),
    ),
    services: present(
      jira && outward(...jiraTools(jira, options)),
      slack && outward(...slackTools(slack, options)),
      teams && outward(teamsTool(teams, options)),
    ),
    agent: present(
      each(notesTool, tasksTool, auditTool, cacheTool),
      workflows && workflowTool(workflows, options),
    ),
  };
}
