import { distance } from "fastest-levenshtein";
import * as v from "valibot";
import { messageOf } from "../errors.js";
import { isPlainObject } from "../json.js";
import { teamEntries } from "../teams/yaml/format.js";
import { isName, parseCondition, parseTransform } from "./expression/script.js";
import type { SyntaxFault } from "./expression/tokens.js";
import * as format from "./format.js";
import { link } from "./links.js";
import { teamProblems } from "./nodes/team.js";
import { problemOf } from "./problem-of.js";
import { timetableOf } from "./schedule/timetable.js";
import type { Path, Problem } from "./source.js";

/** A key that sounds like a limit is never ignored. */
const RESTRICTS = /allow|block|den[yi]|constraint|sandbox|budget|^max_|tools$|approval/i;

export interface Checked {
  definition?: format.WorkflowDefinition;
  problems: Problem[];
  warnings: Problem[];
}

/** Checks one workflow's keys, expressions, schedule and links. Paths start inside the workflow. */
export function checkWorkflow(name: string, written: Record<string, unknown>): Checked {
  const checked: Checked = { problems: [], warnings: [] };
  const { problems } = checked;
  checkKeys(written, format.workflow.entries, [], checked);
  for (const [index, node] of Array.isArray(written.nodes) ? written.nodes.entries() : []) {
    const kind = format.node.options.find(({ entries }) => v.is(entries.type, node?.type));
    if (kind && isPlainObject(node))
      checkKeys(
        node,
        node.type === "team" ? { ...kind.entries, ...teamEntries } : kind.entries,
        ["nodes", index],
        checked,
      );
  }
  const result = v.safeParse(format.workflow, written);
  if (!result.success)
    return { ...checked, problems: problems.concat(result.issues.map((issue) => problemOf(issue))) };

  const { nodes, start_node = nodes[0]?.id as string, schedule } = result.output;
  const definition = { ...result.output, name, start_node };
  const attempt = (path: Path, check: () => unknown) => {
    try {
      check();
    } catch (error) {
      problems.push({ path, message: messageOf(error), within: (error as SyntaxFault).at });
    }
  };
  if (schedule) attempt(["schedule"], () => timetableOf(schedule));
  nodes.forEach((node, index) => {
    const path = ["nodes", index, node.type];
    if (node.type === "team")
      problems.push(
        ...teamProblems(node).map((found) => ({ ...found, path: ["nodes", index, ...found.path] })),
      );
    if (node.type === "condition") attempt(path, () => parseCondition(node.condition));
    if (node.type === "transform" && !isName(node.transform))
      attempt(path, () => parseTransform(node.transform));
  });
  return { ...checked, problems: problems.concat(link(definition)), definition };
}

function checkKeys(written: object, known: object, path: Path, { problems, warnings }: Checked): void {
  for (const key of Object.keys(written)) {
    if (Object.hasOwn(known, key)) continue;
    const isNear = (other: string) => distance(other, key.toLowerCase()) <= (other.length > 5 ? 2 : 1);
    const meant = Object.keys(known).find(isNear);
    const report = (list: Problem[], message: string) =>
      list.push({ path: [...path, key], message, inKey: true });
    if (meant) report(problems, `Unknown key "${key}". Did you mean "${meant}"?`);
    else if (RESTRICTS.test(key)) report(problems, `"${key}" would not be enforced here. Remove it.`);
    else report(warnings, `Unknown key "${key}" is ignored.`);
  }
}
