import { VictorError } from "../errors.js";
import { type Member, TEAM_ROLES, type TeamOptions, type TeamRole } from "./options.js";

const MAX_MEMBERS = 100;
const MAX_TEAM_DEPTH = 5;
/** What a member names in a handoff to end the work. */
export const NOBODY = "done";

export const invalidTeam = (message: string) => new VictorError("invalid_team", message);

/** A team's members, checked. A formation asks it for those that it needs, and any left over are refused. */
export class Roster {
  readonly #claimed = new Set<TeamRole>(["member", "subagent", "reviewer"]);

  constructor(private readonly options: TeamOptions) {
    const { members } = options;
    if (!Array.isArray(members) || members.length > MAX_MEMBERS)
      throw invalidTeam(`A team needs a list of at most ${MAX_MEMBERS} members.`);
    const ids = new Set<string>();
    for (const { id, teamRole = "member", team } of members as Member[]) {
      if (typeof id !== "string" || !/^[\p{L}\p{N}][\p{L}\p{N}_ -]{0,63}$/u.test(id) || id === NOBODY)
        throw invalidTeam(
          `The id "${id}" must be up to 64 letters, digits, spaces, "_" or "-", and not "${NOBODY}".`,
        );
      if (ids.has(id.toLowerCase())) throw invalidTeam(`Two members have the id "${id}".`);
      ids.add(id.toLowerCase());
      if (!TEAM_ROLES.includes(teamRole))
        throw invalidTeam(`The team role of "${id}" must be one of ${TEAM_ROLES.join(", ")}.`);
      if (team && teamRole !== "member")
        throw invalidTeam(`"${id}" is a team, so it cannot be the ${teamRole}.`);
    }
    if (depthOf(options) > MAX_TEAM_DEPTH) throw invalidTeam(`Teams are nested over ${MAX_TEAM_DEPTH} deep.`);
  }

  all(role: TeamRole): Member[] {
    this.#claimed.add(role);
    return this.options.members.filter(({ teamRole = "member" }) => teamRole === role);
  }

  workers(least = 1): Member[] {
    const workers = this.all("member");
    if (workers.length >= least) return workers;
    throw invalidTeam(
      `The formation ${this.options.formation} needs at least ${least} working member${least > 1 ? "s" : ""}.`,
    );
  }

  optional(role: TeamRole): Member | undefined {
    const [first, second] = this.all(role);
    if (second)
      throw invalidTeam(`Only one member can be the ${role}, not "${first?.id}" and "${second.id}".`);
    return first;
  }

  required(role: TeamRole): Member {
    const member = this.optional(role);
    if (member) return member;
    throw invalidTeam(`The formation ${this.options.formation} needs a member whose team role is ${role}.`);
  }

  /** The working member with this id, which `where` named. */
  named(id: string, where: string): Member {
    const workers = this.all("member");
    const member = workers.find((other) => other.id === id);
    if (member) return member;
    throw invalidTeam(`${where} names "${id}", who is none of: ${idsOf(workers).join(", ")}.`);
  }

  checkAllHaveWork(): void {
    const idle = this.options.members.find(({ teamRole = "member" }) => !this.#claimed.has(teamRole));
    if (idle)
      throw invalidTeam(
        `"${idle.id}" would never work: this ${this.options.formation} team has no use for a ${idle.teamRole}.`,
      );
  }
}

export const idsOf = (members: readonly Member[]) => members.map(({ id }) => id);

/** For a member that chooses among others. */
export function described(members: readonly Member[]): string {
  return members
    .map(
      ({ id, role, goal }) => `- ${[id, role, goal?.trim().replace(/\s+/g, " ")].filter(Boolean).join(": ")}`,
    )
    .join("\n");
}

function depthOf({ members }: TeamOptions): number {
  return 1 + Math.max(0, ...members.map(({ team }) => (team ? depthOf(team.options) : 0)));
}
