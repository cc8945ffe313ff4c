import { messageOf } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { END } from "../graph/definition.js";
import { getOwn, isPlainObject, setOwn } from "../json.js";
import { checkOptions } from "../options.js";
import { type Env, invalidWorkflow, type Path, type Problem, Source, variablesIn } from "../yaml/source.js";
import { checkWorkflow } from "./check.js";
import { type Runnable, runnable } from "./compile.js";
import type { WorkflowDefinition } from "./format.js";

const MAX_PROBLEMS_SHOWN = 20;
const MAX_IMPORT_CHAIN = 10;

/** Gives `parseWorkflows()` what a workflow file may refer to: variables and other files. */
export interface ParseOptions {
  /** The file's name, for messages. */
  file?: string;
  /** The variables for `$env.NAME` and `${NAME:-fallback}`. The default is none. */
  env?: Env;
  /** Gives the text of a file that `$ref` names. The path is relative, and has no `..`. */
  readFile?(path: string): string;
  /** Is told of each entry under `workflows` that is skipped because it has no nodes. */
  onWarning?(message: string): void;
}

/**
 * Reads and checks every workflow in a YAML text, and returns them by name. It needs no handlers, tools or
 * model. Pass one to `compileWorkflow()` to run it.
 */
export function parseWorkflows(
  text: string,
  options: ParseOptions = {},
): Record<string, WorkflowDefinition & Runnable> {
  if (typeof text !== "string") throw invalidWorkflow("parseWorkflows takes the text of a YAML file.");
  checkOptions("parseWorkflows()", options, ["file", "env", "readFile", "onWarning"]);
  const source = new Source(text, options.file, options.env ?? {});
  const root = isPlainObject(source.value) ? source.value : {};
  const [entries, base] = isPlainObject(root.workflows) ? [root.workflows, ["workflows"]] : [root, []];
  const { unset } = source;
  const imported = importer(options, unset);
  const problems: Problem[] = [];
  const definitions = {};

  for (const [name, entry] of Object.entries(entries)) {
    // Beside the workflows there may be other things, such as a home for anchors.
    if (!isPlainObject(entry)) continue;
    const placed = (problem: Problem) => ({ ...problem, path: [...base, name, ...problem.path] });
    if (!("nodes" in entry)) {
      const skipped = placed({ path: [], message: `"${name}" has no "nodes", and is skipped.` });
      if (base.length) options.onWarning?.(source.describe(skipped));
      continue;
    }
    const before = problems.length;
    const resolve = (node: unknown, index: number) => {
      try {
        return isPlainObject(node)
          ? withEnd(withoutBlanks(imported(nodeAt(source, [...base, name, "nodes", index]))))
          : node;
      } catch (error) {
        return problems.push(placed({ path: ["nodes", index, "$ref"], message: messageOf(error) }));
      }
    };
    const nodes = Array.isArray(entry.nodes) ? entry.nodes.map(resolve) : entry.nodes;
    if (problems.length > before) continue;

    const checked = checkWorkflow(name, withoutBlanks({ ...entry, nodes }));
    for (const problem of checked.problems) problems.push(placed(problem));
    if (!checked.definition) continue;
    for (const [index, argument] of checked.definition.metadata?.arguments?.entries() ?? []) {
      const path = [...base, name, "metadata", "arguments", index];
      if (argument.type === "str") argument.default = source.typedAt(path, /^default$/).default;
    }
    const definition = withVariables(checked.definition, options.env ?? {}, unset);
    setOwn(definitions, name, runnable(definition, definition));
  }

  if (!problems.length && !Object.keys(definitions).length) {
    problems.push({
      path: base,
      message: 'There is no workflow. Under "workflows:", give a name and its "nodes:".',
    });
  }
  if (!problems.length) return definitions;
  const lines = problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => source.describe(problem));
  if (problems.length > lines.length) lines.push(`And ${problems.length - lines.length} more.`);
  throw invalidWorkflow(lines.join("\n"));
}

/** `next: []` says that nothing follows, where a missing `next` leaves that to the order of the list. */
function withEnd(node: Record<string, unknown>): Record<string, unknown> {
  return Array.isArray(node.next) && !node.next.length && node.type !== "condition"
    ? { ...node, next: [END] }
    : node;
}

/** Gives each argument the value of its `env_var` as its default, and notes where a variable that is not set is used. */
function withVariables(
  workflow: WorkflowDefinition,
  env: Env,
  notSet: ReadonlySet<string>,
): WorkflowDefinition {
  for (const argument of workflow.metadata?.arguments ?? [])
    argument.default = (argument.env_var && getOwn(env, argument.env_var)) || argument.default;
  const places = [...workflow.nodes, { id: "its arguments", arguments: workflow.metadata?.arguments }];
  const unset = places.flatMap((place) =>
    variablesIn(JSON.stringify({ ...place, name: "", description: "" }))
      .filter((written) => notSet.has(written))
      .map((written): [string, string] => [written, place.id]),
  );
  return unset.length ? { ...workflow, unset } : workflow;
}

/** A key with nothing after it counts as absent. A blank list of tools stays, as an error: it may mean none. */
function withoutBlanks(map: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(map).filter(([key, value]) => value !== null || /tools$/.test(key)),
  );
}

/** YAML would make 3.1 of the choice 3.10. */
function nodeAt(source: Source, path: Path): Record<string, unknown> {
  const node = source.typedAt(path, /^(?:name|description|goal|instructions|prompt|choices)$/);
  return node.choices
    ? { ...node, default_value: source.typedAt(path, /^default_value$/).default_value }
    : node;
}

/** Returns a function that replaces a node's `$ref` with the keys of the node that it names. */
function importer({ readFile, env = {} }: ParseOptions, unset: Set<string>) {
  const files = new Map<string, Source>();
  return function imported({ $ref, ...own }: Record<string, unknown>, depth = 0): Record<string, unknown> {
    if ($ref === undefined) return own;
    const [path = "", id] = String($ref).split("#");
    if (!readFile) throw invalidWorkflow("$ref needs the readFile option.");
    if (depth >= MAX_IMPORT_CHAIN)
      throw invalidWorkflow(`The $ref to "${$ref}" goes in a circle, or over 10 deep.`);
    if (/^$|^[/\\]|:|(^|[/\\])\.\.([/\\]|$)/.test(path)) {
      throw invalidWorkflow(`$ref must name a file in the workflow's folder or below it, not "${path}".`);
    }
    const source = getOrCreate(files, path, () => new Source(readFile(path), path, env));
    for (const written of source.unset) unset.add(written);
    const nodes = isPlainObject(source.value) && Array.isArray(source.value.nodes) ? source.value.nodes : [];
    const index = nodes.findIndex((node) => isPlainObject(node) && (!id || String(node.id) === id));
    if (index < 0) throw invalidWorkflow(`"${path}" has no node${id ? ` "${id}"` : ""} under "nodes:".`);
    return { ...imported(nodeAt(source, ["nodes", index]), depth + 1), ...own };
  };
}
