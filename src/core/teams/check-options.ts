import { AGENT_SETTINGS } from "../agent/check-options.js";
import { checkCounts } from "../errors.js";
import { checkChoice, checkOptions } from "../options.js";
import { FORMATION_NAMES, type TeamOptions } from "./options.js";
import { invalidTeam } from "./roster.js";

/** In the others, members build on each other's work, and so must share a workspace. */
const MAY_ISOLATE = ["parallel", "hierarchical", "consensus", "ensemble"];
const SETTINGS = [...AGENT_SETTINGS, "agent", "budget", "maxToolCalls"] as const;
const OF_MEMBER = [...SETTINGS, "id", "teamRole", "role", "goal", "team", "reportsTo"] as const;
const OF_FORMATIONS = [
  "retries",
  "minSuccesses",
  "maxRounds",
  "threshold",
  "compare",
  "choices",
  "aggregate",
  "cycle",
  "maxSwitches",
  "score",
  "routes",
  "maxTurns",
  "until",
  "speakers",
  "start",
] as const;

export function checkTeamOptions(options: TeamOptions): void {
  const { isBound: _, ...given } = options;
  checkOptions("A team", given, [
    "formation",
    "members",
    "store",
    "slots",
    "isolate",
    ...SETTINGS,
    ...OF_FORMATIONS,
  ]);
  for (const member of Array.isArray(options.members) ? options.members : [])
    checkOptions(`The member "${member?.id}"`, member as TeamOptions["members"][number], OF_MEMBER);
  checkChoice("compare", options.compare, ["key", "output"]);
  checkChoice("aggregate", options.aggregate, ["vote", "judge", "synthesizer"]);
  const {
    formation,
    isolate,
    slots,
    maxRounds,
    maxTurns,
    minSuccesses,
    retries,
    maxSwitches,
    threshold = 1,
    choices,
  } = options;
  if (!FORMATION_NAMES.includes(formation))
    throw invalidTeam(`"${formation}" is no formation. Use one of ${FORMATION_NAMES.join(", ")}.`);
  if (isolate && !MAY_ISOLATE.includes(formation))
    throw invalidTeam(`Only these formations can isolate their members: ${MAY_ISOLATE.join(", ")}.`);
  if (!(threshold > 0 && threshold <= 1)) throw invalidTeam("The threshold must be above 0, and at most 1.");
  if (choices && choices.length < 2) throw invalidTeam("There must be at least two choices.");
  checkCounts(1, { slots, maxRounds, maxTurns, minSuccesses });
  checkCounts(0, { retries, maxSwitches });
}
