import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Agent } from "../../../../src/core/agent/agent.js";
import { messageOf } from "../../../../src/core/errors.js";
import { getOwn, isPlainObject } from "../../../../src/core/json.js";
import { pick } from "../../../../src/core/options.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { WORKFLOW_BINDINGS } from "../../../../src/core/workflows/compile.js";
import {
  compileWorkflow,
  parseWorkflows,
  type WorkflowBindings,
  type WorkflowDefinition,
  type WorkflowState,
} from "../../../../src/core/workflows/index.js";
import { parseExactly } from "../../../../src/core/written-json.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { assemble, type LocalAgent } from "../local-agent.js";
import type { Opened } from "../open-choice.js";
import { note } from "../terminal.js";
import { readBeside, readText } from "../text-file.js";
import { findVertical } from "../verticals.js";

type Workflows = Record<string, WorkflowDefinition>;

export function loadWorkflows(file: string): Workflows {
  return parseWorkflows(readText(file), {
    file,
    env: process.env,
    onWarning: (message) => note(message, "yellow"),
    readFile: (path) => readBeside(file, path),
  });
}

export function chooseWorkflow(workflows: Workflows, name: string | undefined): WorkflowDefinition {
  const names = Object.keys(workflows);
  const chosen = name ?? (names.length === 1 ? names[0] : undefined);
  const workflow = chosen === undefined ? undefined : getOwn(workflows, chosen);
  if (workflow) return workflow;
  throw usageError(`${name ? `There is no workflow "${name}". ` : ""}Name one of: ${names.join(", ")}.`);
}

export function inputFrom({ input = "{}" }: Flags): WorkflowState {
  const state = parseExactly(input.startsWith("@") ? readText(input.slice(1)) : input);
  if (!isPlainObject(state))
    throw usageError(`--input must be a JSON object, such as '{"topic":"tides"}', or @FILE.`);
  return state;
}

/** The exports of the module that `--handlers` names. A thread never names it, so an import cannot run code. */
export async function loadExports({ handlers }: Flags): Promise<object> {
  if (!handlers) return {};
  const module = await importModule("--handlers", handlers);
  return { ...module.default, ...module };
}

/** `flag` is the one that named the file. */
export function importModule(flag: string, file: string) {
  if (!existsSync(file)) throw usageError(`${flag} "${file}" could not be loaded: there is no such file.`);
  return import(pathToFileURL(resolve(file)).href).catch((error) => {
    throw usageError(`${flag} "${file}" could not be loaded: ${messageOf(error)}`);
  });
}

/** Those of its exports that a workflow can name. One that the workflow lacks is reported when it is compiled. */
export async function loadBindings(flags: Flags): Promise<WorkflowBindings> {
  return pick((await loadExports(flags)) as WorkflowBindings, WORKFLOW_BINDINGS);
}

/** For a workflow that needs no model, and for checking one before a model is chosen or downloaded. */
export const NO_MODEL: Opened = {
  model: {
    provider: "none",
    id: "none",
    generate: () => Promise.reject(usageError("This workflow has no agent node, so no model was opened.")),
  },
};

/** The module's agent if it has one, and otherwise that of `victor run`. */
export function withAgent(
  bindings: WorkflowBindings,
  opened: Opened,
  local: LocalAgent,
  store?: Store,
): WorkflowBindings {
  const { handlers, options } = assemble(local, opened, store, true);
  return { agent: new Agent(options), ...bindings, handlers: { ...handlers, ...bindings.handlers } };
}

export function checkBindings(
  workflow: WorkflowDefinition,
  bindings: WorkflowBindings,
  local: LocalAgent,
): void {
  compileWorkflow(workflow, withAgent(bindings, NO_MODEL, local));
}

/** The workflows of a file, or of the vertical of that name. */
export async function workflowsAt(place: string): Promise<{ workflows: Workflows; vertical?: string }> {
  const vertical = statSync(place, { throwIfNoEntry: false })?.isFile()
    ? undefined
    : await findVertical(place);
  return vertical?.workflows
    ? { workflows: parseWorkflows(vertical.workflows), vertical: vertical.name }
    : { workflows: loadWorkflows(place) };
}
