import type { Tool } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { Json } from "../json.js";
import type { TeamBindings } from "../teams/yaml/compile.js";
import type { Functions, WorkflowState } from "./expression/environment.js";

export interface HandlerCall {
  /** The node's `inputs` and `input_mapping`, filled in from the state. */
  inputs: Record<string, unknown>;
  state: WorkflowState;
  /** The workflow's `metadata`, `services`, `batch_config` and `temporal_context`, as they were written. */
  settings: Readonly<Record<string, unknown>>;
  /** Calls one of the node's `tools`, within its `constraints`. It rejects if the call fails or is refused. */
  callTool(name: string, args?: object): Promise<Json>;
}

/** What it returns is stored under the node's `output`. An object's keys are also set in the state. */
export type Handler = (call: HandlerCall, ctx: RunContext) => unknown;

/** What the names in a workflow file stand for. */
export interface WorkflowBindings extends TeamBindings {
  /** By a node's `handler`, or else by its `id`. */
  handlers?: Readonly<Record<string, Handler>>;
  /** For expressions to call. One that is a whole condition or transform is given the state. */
  functions?: Functions;
  /** The only tools for a node with a `sandbox_dir`. They must keep to that folder. */
  sandbox?(directory: string): readonly Tool<never, unknown, never, never>[];
}

export type NodeBody = (state: WorkflowState, ctx: RunContext) => MaybePromise<WorkflowState | undefined>;

/** What a node is built with. Nothing runs once anything was reported, so a builder may go on regardless. */
export interface Build extends WorkflowBindings {
  settings: HandlerCall["settings"];
  /** Notes something that the node needs and was not given, such as `the tool "grep"`. */
  missing(what: string): void;
}

/** The named tools, of which the first with each name wins. */
export function toolsNamed(names: readonly string[], available: readonly object[], build: Build): Tool[] {
  return [...new Set(names)].flatMap((name) => {
    const found = (available as Tool[]).find((tool) => tool.name === name);
    if (!found) build.missing(`the tool "${name}"`);
    return found ?? [];
  });
}
