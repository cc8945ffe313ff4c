import * as v from "valibot";
import { messageOf } from "../../errors.js";
import { isPlainObject } from "../../json.js";
import { problemOf } from "../../yaml/problem-of.js";
import { type Env, Source } from "../../yaml/source.js";
import { invalidTeam } from "../roster.js";
import { team } from "../team.js";
import { optionsOf } from "./compile.js";
import { type TeamDefinition, teamFormat } from "./format.js";

const MAX_PROBLEMS_SHOWN = 20;

/** Reads and checks the team in a YAML text. It needs no model or tools. */
export function parseTeam(
  text: string,
  { file, env = {} }: { file?: string; env?: Env } = {},
): TeamDefinition {
  if (typeof text !== "string") throw invalidTeam("parseTeam takes the text of a YAML file.");
  try {
    const source = new Source(text, file, env);
    if (source.unset.size) throw invalidTeam(`These variables are not set: ${[...source.unset].join(", ")}.`);
    if (!isPlainObject(source.value))
      throw invalidTeam('There is no team. Give its "formation:" and its "members:".');
    const { success, issues, output } = v.safeParse(teamFormat, withoutBlanks(source.value));
    if (!success)
      throw invalidTeam(
        issues
          .slice(0, MAX_PROBLEMS_SHOWN)
          .map((issue) => source.describe(problemOf(issue)))
          .join("\n"),
      );
    team(optionsOf(output, {}, () => {}));
    return output;
  } catch (error) {
    throw invalidTeam(messageOf(error));
  }
}

/** A key with nothing after it counts as absent. A blank list of tools stays, as an error: it may mean none. */
export function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isPlainObject(value)) return value;
  const kept = Object.entries(value).filter(([key, item]) => item !== null || key === "tools");
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutBlanks(item)]));
}
