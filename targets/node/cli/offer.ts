import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Offer } from "../../../src/adapters/catalog.js";
import type { Agent } from "../../../src/core/agent/agent.js";
import { pick } from "../../../src/core/options.js";
import { compileTeam, parseTeam, type TeamDefinition } from "../../../src/core/teams/index.js";
import { TEAM_BINDINGS } from "../../../src/core/teams/yaml/compile.js";
import { compileWorkflow, type WorkflowDefinition } from "../../../src/core/workflows/index.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { readText } from "./text-file.js";
import { loadBindings, loadWorkflows } from "./workflow/load.js";

interface Served {
  workflows: [string, WorkflowDefinition][];
  teams: [string, TeamDefinition][];
}

/** The workflows and teams in these files. Read them before a model is opened, which may download one. */
export function loadServed(command: string, files: readonly string[]): Served {
  const served: Served = { workflows: [], teams: [] };
  for (const file of files) {
    if (!existsSync(file))
      throw usageError(
        `"${command}" takes only workflow and team files, and there is no file "${file}". See victor ${command} --help.`,
      );
    const text = readText(file);
    if (/^["']?members["']?\s*:/m.test(text))
      served.teams.push([basename(file).replace(/\.\w+$/, ""), parseTeam(text, { file, env: process.env })]);
    else served.workflows.push(...Object.entries(loadWorkflows(file)));
  }
  return served;
}

/** The agent and its tools, with these workflows and teams. A team is named after its file. */
export async function offerOf(agent: Agent, { workflows, teams }: Served, flags: Flags): Promise<Offer> {
  const bindings = { agent, ...(await loadBindings(flags)), store: agent.store };
  return {
    agent,
    tools: agent.tools,
    workflows: Object.fromEntries(workflows.map(([name, own]) => [name, compileWorkflow(own, bindings)])),
    teams: Object.fromEntries(
      teams.map(([name, own]) => [name, compileTeam(own, pick(bindings, TEAM_BINDINGS))]),
    ),
  };
}
