import * as v from "valibot";
import { messageOf, VictorError } from "../../errors.js";
import { getOwn, isPlainObject } from "../../json.js";
import { team, teamFailed } from "../../teams/team.js";
import { optionsOf } from "../../teams/yaml/compile.js";
import { type TeamDefinition, teamEntries, teamFormat } from "../../teams/yaml/format.js";
import { withoutBlanks } from "../../teams/yaml/parse.js";
import { problemOf } from "../../yaml/problem-of.js";
import type { Problem } from "../../yaml/source.js";
import type { Build, NodeBody } from "../bindings.js";
import type { NodeOf } from "../format.js";
import { fill } from "../template.js";

function read(node: NodeOf<"team">) {
  const own = Object.entries(node).filter(([key]) => key === "members" || Object.hasOwn(teamEntries, key));
  return v.safeParse(teamFormat, withoutBlanks(Object.fromEntries(own)));
}

export function teamProblems(node: NodeOf<"team">): Problem[] {
  const { success, issues, output } = read(node);
  if (!success) return issues.map((issue) => problemOf(issue));
  try {
    team(optionsOf(output, {}, () => {}));
    return [];
  } catch (error) {
    return [{ path: ["members"], message: messageOf(error), inKey: true }];
  }
}

export function teamBody(node: NodeOf<"team">, build: Build): NodeBody {
  const options = optionsOf(read(node).output as TeamDefinition, build, build.missing);
  if (!build.agent) build.missing("an agent");
  const members = team({ ...options, agent: build.agent });

  return async (state, parent) => {
    const result = await members.run(fill(node.goal, state), { parent });
    const { status, output, reason, problem, failed } = result;
    if (status !== "done" && !node.continue_on_error) throw teamFailed(result);
    const key = node.output_key ?? node.output ?? node.id;
    const report = { success: status === "done", final_output: output, failed, reason, problem };
    return { [key]: stored(node, key, getOwn(state, key) ?? undefined, report) };
  };
}

/** `merge_mode` says what happens where the state has a value under the team's key already. */
function stored({ id, merge_mode = "team_wins" }: NodeOf<"team">, key: string, old: unknown, report: object) {
  if (old === undefined || merge_mode === "team_wins") return report;
  if (merge_mode === "graph_wins") return old;
  if (merge_mode === "merge" && isPlainObject(old)) return { ...old, ...report };
  throw new VictorError(
    "write_conflict",
    `Node "${id}" would replace "${key}", and its merge_mode is ${merge_mode}.`,
  );
}
