import * as v from "valibot";
import { messageOf } from "../../errors.js";
import { team, teamFailed } from "../../teams/team.js";
import { optionsOf } from "../../teams/yaml/compile.js";
import { type TeamDefinition, teamEntries, teamFormat } from "../../teams/yaml/format.js";
import { withoutBlanks } from "../../teams/yaml/parse.js";
import type { Build, NodeBody } from "../bindings.js";
import type { NodeOf } from "../format.js";
import { problemOf } from "../problem-of.js";
import type { Problem } from "../source.js";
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
    return {
      [node.output_key ?? node.output ?? node.id]: {
        success: status === "done",
        final_output: output,
        failed,
        reason,
        problem,
      },
    };
  };
}
