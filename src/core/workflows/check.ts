import * as v from "valibot";
import { messageOf } from "../errors.js";
import { isPlainObject } from "../json.js";
import { hintFor } from "../options.js";
import { teamEntries } from "../teams/yaml/format.js";
import { problemOf } from "../yaml/problem-of.js";
import type { Path, Problem } from "../yaml/source.js";
import { isName, parseCondition, parseTransform } from "./expression/script.js";
import type { SyntaxFault } from "./expression/tokens.js";
import * as format from "./format.js";
import { link } from "./links.js";
import { teamProblems } from "./nodes/team.js";
import { timetableOf } from "./schedule/timetable.js";

export interface Checked {
  definition?: format.WorkflowDefinition;
  problems: Problem[];
}

/** Checks one workflow's keys, expressions, schedule and links. Paths start inside the workflow. */
export function checkWorkflow(name: string, written: Record<string, unknown>): Checked {
  const problems: Problem[] = [];
  checkKeys(written, format.workflow.entries, [], problems);
  for (const [index, node] of Array.isArray(written.nodes) ? written.nodes.entries() : []) {
    const kind = format.node.options.find(({ entries }) => v.is(entries.type, node?.type));
    if (kind && isPlainObject(node))
      checkKeys(
        node,
        node.type === "team" ? { ...kind.entries, ...teamEntries } : kind.entries,
        ["nodes", index],
        problems,
      );
  }
  const result = v.safeParse(format.workflow, written);
  if (!result.success) return { problems: problems.concat(result.issues.map((issue) => problemOf(issue))) };

  const { nodes, start_node = nodes[0]?.id as string, schedule } = result.output;
  const definition = { ...result.output, name, start_node };
  const attempt = (path: Path, check: () => unknown, id?: string) => {
    try {
      check();
    } catch (error) {
      problems.push({
        path,
        message: `${id ? `Node "${id}": ` : ""}${messageOf(error)}`,
        within: (error as SyntaxFault).at,
      });
    }
  };
  if (schedule) attempt(["schedule"], () => timetableOf(schedule));
  nodes.forEach((node, index) => {
    const path = ["nodes", index, node.type];
    if (node.type === "team")
      problems.push(
        ...teamProblems(node).map((found) => ({ ...found, path: ["nodes", index, ...found.path] })),
      );
    if (node.type === "condition") attempt(path, () => parseCondition(node.condition), node.id);
    if (node.type === "transform" && !isName(node.transform))
      attempt(path, () => parseTransform(node.transform), node.id);
  });
  return { problems: problems.concat(link(definition)), definition };
}

function checkKeys(written: object, known: object, path: Path, problems: Problem[]): void {
  for (const key of Object.keys(written)) {
    // A key that begins with "x-" is a note for people or other programs, and YAML's usual home for anchors.
    if (Object.hasOwn(known, key) || key.startsWith("x-")) continue;
    const message = `Unknown key "${key}". ${hintFor(key, Object.keys(known))}`;
    problems.push({ path: [...path, key], message, inKey: true });
  }
}
