// A team as it is written in a file, or in a workflow's `team` node.
import * as v from "valibot";
import { count, flag, names, text } from "../../yaml/values.js";
import { FORMATION_NAMES, TEAM_ROLES } from "../options.js";

const { optional } = v;
/** "Group Chat" and "group-chat" are "group_chat". */
const word = <const Options extends readonly string[]>(options: Options) =>
  v.pipe(
    v.string("Expected a word"),
    v.examples(options),
    v.transform((written) =>
      written
        .trim()
        .toLowerCase()
        .replace(/[\s-]+/g, "_"),
    ),
    v.picklist(options),
  );
const amount = optional(v.pipe(v.number(), v.minValue(0)));

const settings = {
  model: optional(text),
  temperature: amount,
  reasoning_effort: optional(word(["low", "medium", "high"])),
  max_tokens: optional(count(1)),
  max_iterations: optional(count(1)),
  tools: optional(names),
  budget: optional(v.strictObject({ tokens: amount, cost: amount, calls: amount, ms: amount })),
};

const member = {
  ...settings,
  id: text,
  team_role: optional(word(TEAM_ROLES)),
  role: optional(text),
  name: optional(text),
  goal: optional(text),
  backstory: optional(text),
  expertise: optional(names),
  personality: optional(text),
  profile: optional(text),
  tool_budget: optional(count(0)),
  reports_to: optional(text),
};

export const teamEntries = {
  ...settings,
  team_formation: optional(word(FORMATION_NAMES)),
  formation: optional(word(FORMATION_NAMES)),
  name: optional(text),
  description: optional(text),
  total_tool_budget: optional(count(0)),
  slots: optional(count(1)),
  isolate: optional(flag),
  retries: optional(count(0)),
  min_successes: optional(count(1)),
  max_rounds: optional(count(1)),
  threshold: amount,
  compare: optional(word(["key", "output"])),
  choices: optional(names),
  aggregate: optional(word(["vote", "judge", "synthesizer"])),
  cycle: optional(v.array(word(FORMATION_NAMES))),
  max_switches: optional(count(0)),
  routes: optional(v.record(v.string(), text)),
  max_turns: optional(count(1)),
  start: optional(text),
};

type Written<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>;
export type WrittenSettings = Written<typeof settings>;
export type MemberDefinition = Written<typeof member> & { team?: TeamDefinition };
/**
 * A team as `parseTeam()` read it from YAML, under the keys of the file. `compileTeam()` turns it into a team
 * that can run.
 */
export interface TeamDefinition extends Written<typeof teamEntries> {
  members: MemberDefinition[];
}

export const teamFormat: v.GenericSchema<unknown, TeamDefinition> = v.strictObject({
  ...teamEntries,
  members: v.array(v.strictObject({ ...member, team: optional(v.lazy(() => teamFormat)) })),
});
