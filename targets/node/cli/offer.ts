import { basename } from "node:path";
import type { Offer, Runnable } from "../../../src/adapters/catalog.js";
import type { Agent } from "../../../src/core/agent/agent.js";
import { pick } from "../../../src/core/options.js";
import { compileTeam, parseTeam } from "../../../src/core/teams/index.js";
import { TEAM_BINDINGS } from "../../../src/core/teams/yaml/compile.js";
import { compileWorkflow } from "../../../src/core/workflows/index.js";
import type { Flags } from "./flags.js";
import { readText } from "./text-file.js";
import { loadBindings, loadWorkflows } from "./workflow/load.js";

/** The agent and its tools, with the workflows and teams in these files. A team is named after its file. */
export async function offerOf(agent: Agent, files: readonly string[], flags: Flags): Promise<Offer> {
  const bindings = { agent, ...(await loadBindings(flags)), store: agent.store };
  const [workflows, teams]: [[string, Runnable][], [string, Runnable][]] = [[], []];
  for (const file of files) {
    const text = readText(file);
    if (/^["']?members["']?\s*:/m.test(text)) {
      teams.push([
        basename(file).replace(/\.\w+$/, ""),
        compileTeam(parseTeam(text, { file, env: process.env }), pick(bindings, TEAM_BINDINGS)),
      ]);
    } else
      for (const [name, workflow] of Object.entries(loadWorkflows(file)))
        workflows.push([name, compileWorkflow(workflow, bindings)]);
  }
  return {
    agent,
    tools: agent.tools,
    workflows: Object.fromEntries(workflows),
    teams: Object.fromEntries(teams),
  };
}
