import type { Agent, AgentOptions } from "../agent/agent.js";
import type { Workspace } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import type { BudgetOptions } from "../budget/budget.js";
import type { Store } from "../ports/store.js";
import type { MemberTurn, TeamReport } from "./state.js";
import type { Team } from "./team.js";

export const FORMATION_NAMES = [
  "sequential",
  "parallel",
  "hierarchical",
  "pipeline",
  "consensus",
  "reflection",
  "adaptive",
  "dynamic_router",
  "multi_level_hierarchy",
  "group_chat",
  "debate",
  "handoff",
  "ensemble",
] as const;
export const TEAM_ROLES = [
  "member",
  "supervisor",
  "subagent",
  "reviewer",
  "critic",
  "judge",
  "synthesizer",
  "router",
] as const;

export type FormationName = (typeof FORMATION_NAMES)[number];
export type TeamRole = (typeof TEAM_ROLES)[number];

/** What a member's agent is made of. A member's own settings come before the team's, and those before an `agent`'s. */
export interface AgentSettings extends Partial<Omit<AgentOptions<never, never>, "store">> {
  agent?: Agent<never, never>;
  /** For a member, these bound each of its turns. For a team, they bound all its members together. */
  budget?: BudgetOptions<never, never>;
  maxToolCalls?: number;
}

export interface Member extends AgentSettings {
  id: string;
  /** Its part in the formation. The default is `member`, which does the work. */
  teamRole?: TeamRole;
  /** What it is, such as "researcher". */
  role?: string;
  goal?: string;
  /** A whole team, in place of an agent. */
  team?: Team;
  /** In a multi-level hierarchy: the id of the member above it. */
  reportsTo?: string;
}

/** Gives a member a workspace of its own. For the same `name` it must give the same one, also after a restart. */
export type Isolate = (name: string) => MaybePromise<Workspace & { location?: string }>;

export interface TeamOptions extends AgentSettings {
  formation: FormationName;
  members: readonly Member[];
  /** The default is the agent's, or else memory. */
  store?: Store;
  /** How many members work at once on one model. The default is what its server says, or else all. */
  slots?: number;
  isolate?: Isolate;
  /** @internal Set for a team that works in the workspace of an isolated member. */
  isBound?: boolean;

  /** `parallel`: how often a member that failed is tried again, 0 to 3. */
  retries?: number;
  /** `parallel`: how many must succeed. The default is all. */
  minSuccesses?: number;
  /** `consensus` and `reflection`. The default is 3. */
  maxRounds?: number;
  /** `consensus`: the share that must agree, 0.7 by default. `adaptive`: the least score, 0.5 by default. */
  threshold?: number;
  /** `consensus`: whether members agree by a short key, as by default, or by their exact output. */
  compare?: "key" | "output";
  /** `consensus` and `ensemble`: the only answers that may be given. */
  choices?: readonly string[];
  /** `ensemble`. The default is the team role of a judge or synthesizer if there is one, or else a vote. */
  aggregate?: "vote" | "judge" | "synthesizer";
  /** `adaptive`: what to try, in order and then again. */
  cycle?: readonly FormationName[];
  /** `adaptive`. The default is 3. */
  maxSwitches?: number;
  /** `adaptive`: from 0 to 1. The default is the critic's mark, or else the share of turns that did not fail. */
  score?(attempt: TeamReport & { durationMs: number }): MaybePromise<number>;
  /** `dynamic_router`: the member for a task that has this word or phrase. */
  routes?: Readonly<Record<string, string>>;
  /** `group_chat`, `debate` and `handoff`. The default is 6. */
  maxTurns?: number;
  /** `group_chat` and `debate`: ends the talk early. */
  until?(turns: readonly MemberTurn[]): boolean;
  /** `group_chat`: who may speak next. If that is several, the router chooses, or else they take turns. */
  speakers?(turns: readonly MemberTurn[]): string | readonly string[];
  /** `handoff`: who begins. The default is the first member. */
  start?: string;
}
