import type { Agent } from "../../agent/agent.js";
import type { Tool } from "../../agent/tool.js";
import { VictorError } from "../../errors.js";
import { getOwn } from "../../json.js";
import { checkOptions } from "../../options.js";
import type { Model } from "../../ports/model.js";
import type { Store } from "../../ports/store.js";
import type { Isolate, Member, TeamOptions } from "../options.js";
import { type Team, team } from "../team.js";
import type { MemberDefinition, TeamDefinition, WrittenSettings } from "./format.js";

/** The agents, models and tools that the names in a team's YAML stand for, for `compileTeam()`. */
export interface TeamBindings {
  /** Members and agent nodes take its model, system prompt, tools and middleware. */
  agent?: Agent<never, never>;
  /**
   * Agents by name. One that a member's `profile` or an agent node's `role` names is used in place of
   * `agent`.
   */
  agents?: Readonly<Record<string, Agent<never, never>>>;
  /** Models by the name that a member or a team gives as its `model`. */
  models?: Readonly<Record<string, Model>>;
  /** Tools that may be named, besides the agent's. */
  tools?: readonly Tool<never, unknown, never, never>[];
  /** Makes the members' workspaces, for a team with `isolate: true`. */
  isolate?: Isolate;
  /** Where threads are saved. The default is the store of `agent`. */
  store?: Store;
}

export const TEAM_BINDINGS = ["agent", "agents", "models", "tools", "isolate", "store"] as const;

/** Builds a team from its definition. If the bindings lack anything that it names, one error lists it all. */
export function compileTeam(definition: TeamDefinition, bindings: TeamBindings = {}): Team {
  checkOptions("compileTeam()", bindings, TEAM_BINDINGS);
  const lacking = new Set<string>();
  const options = optionsOf(definition, bindings, (what) => lacking.add(what));
  if (lacking.size)
    throw new VictorError("missing_binding", `The team needs:\n- ${[...lacking].join("\n- ")}`);
  return team({ ...options, agent: bindings.agent, store: bindings.store });
}

export function optionsOf(
  definition: TeamDefinition,
  bindings: TeamBindings,
  missing: (what: string) => void,
): TeamOptions {
  const bound = <T>(value: T | undefined, what: string) => {
    if (!value) missing(what);
    return value;
  };

  function settingsOf(written: WrittenSettings, agent = bindings.agent) {
    const { model, temperature, reasoning_effort, max_tokens, max_iterations, tools, budget } = written;
    const available = [...(agent?.tools ?? []), ...(bindings.tools ?? [])];
    return {
      model:
        model === undefined ? undefined : bound(getOwn(bindings.models ?? {}, model), `the model "${model}"`),
      tools:
        tools &&
        [...new Set(tools)].flatMap(
          (name) =>
            bound(
              available.find((tool) => tool.name === name),
              `the tool "${name}"`,
            ) ?? [],
        ),
      temperature,
      thinking: reasoning_effort,
      maxOutputTokens: max_tokens,
      maxSteps: max_iterations,
      budget,
    };
  }

  function memberOf(written: MemberDefinition): Member {
    const {
      id,
      team_role,
      role,
      name,
      goal,
      backstory,
      expertise,
      personality,
      profile,
      tool_budget,
      reports_to,
    } = written;
    const agent =
      profile === undefined
        ? undefined
        : bound(getOwn(bindings.agents ?? {}, profile), `the agent "${profile}"`);
    const traits = [
      backstory,
      expertise && `Your expertise: ${expertise.join(", ")}.`,
      personality && `You are ${personality}.`,
    ];
    return {
      ...settingsOf(written, agent),
      id,
      agent,
      teamRole: team_role,
      role: role ?? name,
      goal: [...traits, goal].flatMap((said) => said?.trim() || []).join("\n") || undefined,
      maxToolCalls: tool_budget,
      reportsTo: reports_to,
      team: written.team && team(optionsOf(written.team, bindings, missing)),
    };
  }

  const { slots, retries, threshold, compare, choices, aggregate, cycle, routes, start } = definition;
  return {
    ...settingsOf(definition),
    ...{ slots, retries, threshold, compare, choices, aggregate, cycle, routes, start },
    formation: definition.formation ?? definition.team_formation ?? "sequential",
    members: definition.members.map(memberOf),
    isolate: definition.isolate
      ? bound(bindings.isolate, 'workspaces for its members, in the option "isolate"')
      : undefined,
    maxToolCalls: definition.total_tool_budget,
    minSuccesses: definition.min_successes,
    maxRounds: definition.max_rounds,
    maxSwitches: definition.max_switches,
    maxTurns: definition.max_turns,
  };
}
