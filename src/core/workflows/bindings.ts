import type { Tool } from "../agent/tool.js";
import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { Json } from "../json.js";
import type { TeamBindings } from "../teams/yaml/compile.js";
import type { Functions, WorkflowState } from "./expression/environment.js";

/** What a workflow's handler is given: its node's inputs, the state, and a way to call the node's tools. */
export interface HandlerCall {
  /** The node's `inputs` and `input_mapping`, filled in from the state. */
  inputs: Record<string, unknown>;
  /** The workflow's state when the node began. */
  state: WorkflowState;
  /** The workflow's `metadata`, `services`, `batch_config` and `temporal_context`, as they were written. */
  settings: Readonly<Record<string, unknown>>;
  /** Calls one of the node's `tools`, within its `constraints`. It rejects if the call fails or is refused. */
  callTool(name: string, args?: object): Promise<Json>;
}

/**
 * A function of yours that does the work of a workflow's `compute` node. What it returns is stored under the
 * node's `output`. If that is an object, its keys are also set in the state.
 */
export type Handler = (call: HandlerCall, ctx: RunContext) => unknown;

/** The agents, tools and functions that the names in a workflow file stand for, for `compileWorkflow()`. */
export interface WorkflowBindings extends TeamBindings {
  /** The functions for `compute` nodes, by a node's `handler`, or else by its `id`. */
  handlers?: Readonly<Record<string, Handler>>;
  /**
   * Functions that the workflow's expressions may call. One whose name is a whole condition or transform is
   * given the state.
   */
  functions?: Functions;
  /** Returns the only tools that a node with a `sandbox_dir` may use. They must keep to that folder. */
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
