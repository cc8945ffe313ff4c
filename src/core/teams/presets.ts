import type { Member, TeamOptions } from "./options.js";
import { type Team, team } from "./team.js";

type Part = Partial<Member>;
type Shared = Omit<TeamOptions, "formation" | "members">;

/**
 * Builds a team of two, in which an author does the task and a reviewer approves or rejects the result, once.
 */
export function reviewTeam({
  author,
  reviewer,
  ...options
}: Shared & { author?: Part; reviewer?: Part }): Team {
  const members = [
    { id: "author", ...author },
    { id: "reviewer", ...reviewer, teamRole: "reviewer" as const },
  ];
  return team({ ...options, formation: "pipeline", members });
}

/**
 * Builds a team of two, in which an author revises its work until a critic is satisfied or the rounds run
 * out.
 */
export function reflectionTeam({
  author,
  critic,
  ...options
}: Shared & { author?: Part; critic?: Part }): Team {
  const members = [
    { id: "author", ...author },
    { id: "critic", ...critic, teamRole: "critic" as const },
  ];
  return team({ ...options, formation: "reflection", members });
}
