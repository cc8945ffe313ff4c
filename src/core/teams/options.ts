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

/** A way in which the members of a team work together. `docs/guides/teams.md` describes each. */
export type FormationName = (typeof FORMATION_NAMES)[number];
/**
 * The part that a member plays in its team's formation. A plain `member` does the work, and the others lead,
 * check, combine or assist it.
 */
export type TeamRole = (typeof TEAM_ROLES)[number];

/** What a member's agent is made of. A member's own settings come before the team's, and those before an `agent`'s. */
export interface AgentSettings extends Partial<Omit<AgentOptions<never, never>, "store">> {
  /** An existing agent, whose settings are used where the member and the team give none. */
  agent?: Agent<never, never>;
  /** For a member, the limits of each of its turns. For a team, the limits of all its members together. */
  budget?: BudgetOptions<never, never>;
  /**
   * The most tool calls in each of a member's turns, or of a whole team together. A team's default is 100.
   */
  maxToolCalls?: number;
}

/** One member of a team: an agent, with its role and goal. Settings that it leaves out come from the team. */
export interface Member extends AgentSettings {
  /** Its name in the team: up to 64 letters, digits, spaces, "_" or "-". */
  id: string;
  /** Its part in the formation. The default is `member`, which does the work. */
  teamRole?: TeamRole;
  /** What the member is, such as "researcher". It opens the member's prompt. */
  role?: string;
  /**
   * What the member is to do. It is part of its prompt, and is shown to any member that chooses among the
   * others.
   */
  goal?: string;
  /** A whole team, in place of an agent. */
  team?: Team;
  /** In a multi-level hierarchy: the id of the member above it. */
  reportsTo?: string;
}

/**
 * Makes a separate workspace for a member of a team, as `gitWorktrees()` does. For the same `name` it must
 * return the same one, also after a restart.
 */
export type Isolate = (name: string) => MaybePromise<Workspace & { location?: string }>;

/**
 * The settings of `team()`. An agent's settings, such as `model` and `tools`, are the defaults of all
 * members. An option whose comment begins with the names of formations is for those only.
 */
export interface TeamOptions extends AgentSettings {
  /** How the members work together. */
  formation: FormationName;
  /** The agents of the team. Formations that take turns follow this order. */
  members: readonly Member[];
  /** Where threads are saved. The default is the store of `agent`, or else memory. */
  store?: Store;
  /** How many members work at once on one model. The default is what its server says, or else all. */
  slots?: number;
  /**
   * `parallel`, `hierarchical`, `consensus` and `ensemble`: gives each member a workspace of its own, such as
   * with `gitWorktrees()`.
   */
  isolate?: Isolate;
  /** @internal Set for a team that works in the workspace of an isolated member. */
  isBound?: boolean;

  /** `parallel`: how often a member that failed is tried again, 0 to 3. */
  retries?: number;
  /** `parallel`: how many must succeed. The default is all. */
  minSuccesses?: number;
  /** `consensus` and `reflection`: the most rounds of answers or revisions. The default is 3. */
  maxRounds?: number;
  /** `consensus`: the share that must agree, 0.7 by default. `adaptive`: the least score, 0.5 by default. */
  threshold?: number;
  /** `consensus`: whether members agree by a short key, as by default, or by their exact output. */
  compare?: "key" | "output";
  /** `consensus` and `ensemble`: the only answers that may be given. */
  choices?: readonly string[];
  /**
   * `ensemble`: how the answers become one. The default is `judge` or `synthesizer` if a member has that team
   * role, or else `vote`.
   */
  aggregate?: "vote" | "judge" | "synthesizer";
  /** `adaptive`: the formations to try, in order and then from the first again. */
  cycle?: readonly FormationName[];
  /** `adaptive`: how often it may change to another formation. The default is 3. */
  maxSwitches?: number;
  /**
   * `adaptive`: rates an attempt from 0 to 1. The default is the critic's mark, or else the share of turns
   * that did not fail.
   */
  score?(attempt: TeamReport & { durationMs: number }): MaybePromise<number>;
  /**
   * `dynamic_router`: maps a word or phrase of the task to the id of the member that gets it, as in
   * `{ refund: "billing" }`.
   */
  routes?: Readonly<Record<string, string>>;
  /** `group_chat`, `debate` and `handoff`: the most turns of all members together. The default is 6. */
  maxTurns?: number;
  /** `group_chat` and `debate`: return true to end the talk early. */
  until?(turns: readonly MemberTurn[]): boolean;
  /** `group_chat`: who may speak next. If that is several, the router chooses, or else they take turns. */
  speakers?(turns: readonly MemberTurn[]): string | readonly string[];
  /** `handoff`: who begins. The default is the first member. */
  start?: string;
}
