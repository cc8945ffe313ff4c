export type { FormationName, Isolate, Member, TeamOptions, TeamRole } from "./options.js";
export { reflectionTeam, reviewTeam } from "./presets.js";
export type { MemberTurn, TeamReport } from "./state.js";
export { type Team, type TeamResult, team, teamNode } from "./team.js";
export { compileTeam, type TeamBindings } from "./yaml/compile.js";
export type { TeamDefinition } from "./yaml/format.js";
export { parseTeam } from "./yaml/parse.js";
