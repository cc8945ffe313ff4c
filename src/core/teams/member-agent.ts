import { Agent, type AgentOptions } from "../agent/agent.js";
import { agentTool } from "../agent/agent-tool.js";
import type { Middleware } from "../agent/middleware.js";
import { effectsOf, type Tool } from "../agent/tool.js";
import { budget } from "../budget/budget.js";
import { toolCallLimit } from "../budget/tool-calls.js";
import { SAMPLING } from "../ports/sampling.js";
import type { AgentSettings, Member, TeamOptions } from "./options.js";
import { invalidTeam } from "./roster.js";

const INHERITED = [
  "model",
  "system",
  "tools",
  ...SAMPLING,
  "thinking",
  "maxSteps",
  "maxRetries",
  "modelTimeoutMs",
  "maxOutputTokens",
] as const;
/** The others only decide. Without tools, a server holds their very first reply to the schema. */
const WITH_TEAM_TOOLS = ["member", "subagent", "reviewer", "critic"];

/** The first value that each setting has. */
export function merged(...layers: (AgentSettings | undefined)[]): Partial<AgentOptions> {
  const sources = layers.flatMap((layer) => [layer, layer?.agent?.options]);
  return Object.fromEntries(
    INHERITED.map((key) => [key, sources.find((source) => source?.[key] !== undefined)?.[key]]),
  );
}

export function middlewareOf({ agent, use = [] }: AgentSettings): Middleware[] {
  return [...(agent?.options.use ?? []), ...use] as Middleware[];
}

export function limitsOf({ budget: amounts, maxToolCalls }: AgentSettings): Middleware[] {
  return [
    ...(maxToolCalls === undefined ? [] : [toolCallLimit(maxToolCalls)]),
    ...(amounts ? [budget(amounts) as Middleware] : []),
  ];
}

/** A member that brings an agent takes nothing from the team but what binds all: its policy and budget. */
export function agentOf(member: Member, team: TeamOptions): Agent {
  const { id, teamRole = "member" } = member;
  const shared = member.agent ? undefined : team;
  const settings = merged(member, shared);
  const { model } = settings;
  if (!model) throw invalidTeam(`"${id}" has no model. Give it or its team a model or an agent.`);

  const tools = [...((WITH_TEAM_TOOLS.includes(teamRole) ? settings : merged(member)).tools ?? [])];
  if (team.isBound || (team.isolate && (teamRole === "member" || teamRole === "subagent")))
    checkBindable(id, tools);
  const subagents =
    teamRole === "member" ? team.members.filter((other) => other.teamRole === "subagent") : [];
  const use = [
    ...(shared ? middlewareOf(shared).filter(({ inherit }) => !inherit) : []),
    ...middlewareOf(member),
  ];
  return new Agent({
    ...settings,
    model,
    tools: [...tools, ...subagents.map((subagent) => toolOf(subagent, team))],
    use: [...new Set(use), ...limitsOf(member)],
  });
}

function toolOf(subagent: Member, team: TeamOptions): Tool {
  const { id, role, goal } = subagent;
  const description = [`Hand a task to the ${role ?? id}.`, goal].filter(Boolean).join(" ");
  return agentTool(agentOf(subagent, team), { name: id.replace(/[^\w-]/g, "_"), description });
}

function checkBindable(id: string, tools: readonly Tool[]): void {
  const loose = tools.find(
    (tool) => !tool.ports && effectsOf(tool).some((effect) => effect === "write" || effect === "exec"),
  );
  if (loose)
    throw invalidTeam(
      `The tool "${loose.name}" declares no ports, so it cannot be bound to the workspace of "${id}".`,
    );
}
