// The one description of a workflow file. The parser checks against it, and workflow.schema.json is made from it.

import * as v from "valibot";
import { count, flag, names, text } from "../yaml/values.js";

const optional = v.optional;
const oneOf = <const Options extends string[]>(...options: Options) => v.picklist(options);
const code = v.pipe(
  v.union([v.string(), v.boolean()], "Expected an expression"),
  v.transform((source) => String(source).trim()),
);
/** A hundred years is more than anyone means, and still a date. */
const seconds = optional(v.pipe(v.number(), v.minValue(0.001), v.maxValue(3e9)));
const map = v.record(v.string(), v.unknown());
/** For handlers to read. */
const setting = optional(v.unknown());

const common = { id: text, name: optional(text), description: optional(text), next: optional(names, []) };
const working = { ...common, output: optional(text), timeout: seconds, timeout_seconds: seconds };
const input_mapping = optional(v.record(v.string(), text));

const agent = v.looseObject({
  ...working,
  type: optional(v.literal("agent"), "agent"),
  role: optional(text),
  goal: text,
  instructions: optional(text),
  profile: optional(text),
  tools: optional(names),
  allowed_tools: optional(names),
  tool_budget: optional(count(0), 15),
  sandbox_dir: optional(text),
  input_mapping,
  llm_config: optional(
    v.strictObject({
      temperature: optional(v.number()),
      max_tokens: optional(count(1)),
      model_hint: optional(text),
      top_p: optional(v.number()),
      stop_sequences: optional(names),
    }),
  ),
});

export const limits = v.strictObject({
  llm_allowed: optional(flag),
  network_allowed: optional(flag),
  write_allowed: optional(flag),
  filesystem_allowed: optional(flag),
  max_cost_tier: optional(oneOf("FREE", "LOW", "MEDIUM", "HIGH", "free", "low", "medium", "high")),
  max_tool_calls: optional(count(0)),
  timeout: seconds,
  allowed_tools: optional(names),
  blocked_tools: optional(names),
});

const compute = v.looseObject({
  ...working,
  type: oneOf("compute", "handler"),
  handler: optional(text),
  tools: optional(names, []),
  inputs: optional(map),
  input_mapping,
  constraints: optional(
    v.union([v.literal("none"), v.array(oneOf("llm", "network", "write", "filesystem")), limits]),
  ),
  fail_fast: optional(flag, true),
  parallel: optional(flag, false),
  execution_target: optional(oneOf("in-process", "subprocess", "docker")),
});

const condition = v.looseObject({
  ...common,
  type: v.literal("condition"),
  condition: code,
  branches: v.record(v.string(), text),
});

const parallel = v.looseObject({
  ...common,
  type: v.literal("parallel"),
  parallel_nodes: v.pipe(v.array(text), v.minLength(1, "Name at least one node")),
  join_strategy: optional(oneOf("all", "any", "first", "merge")),
});

const transform = v.looseObject({ ...common, type: v.literal("transform"), transform: code });
const passthrough = v.looseObject({ ...common, type: v.literal("passthrough") });

const hitl = v.looseObject({
  ...common,
  type: v.literal("hitl"),
  hitl_type: optional(oneOf("approval", "review", "choice", "input", "confirmation")),
  prompt: optional(text, ""),
  context_keys: optional(names, []),
  choices: optional(v.array(text)),
  default_value: optional(v.unknown()),
  output: optional(text),
  fallback: optional(oneOf("abort", "continue", "skip", "retry"), "abort"),
  timeout: seconds,
});

const team = v.looseObject({
  ...working,
  type: v.literal("team"),
  goal: text,
  team_formation: optional(text, "sequential"),
  members: v.array(map),
  total_tool_budget: optional(count(0)),
  max_iterations: optional(count(1)),
  merge_strategy: optional(oneOf("dict")),
  merge_mode: optional(oneOf("team_wins", "graph_wins", "merge", "error")),
  output_key: optional(text),
  continue_on_error: optional(flag),
});

export const node = v.variant("type", [
  agent,
  compute,
  condition,
  parallel,
  transform,
  passthrough,
  hitl,
  team,
]);

const schedule = v.strictObject({
  cron: optional(v.string()),
  interval: optional(v.union([v.number(), v.string()])),
  timezone: optional(v.string()),
  catchup: optional(flag),
  start_date: optional(v.string()),
  end_date: optional(v.string()),
  max_active_runs: optional(count(1)),
  enabled: optional(flag),
});

const execution = {
  timeout: seconds,
  max_timeout_seconds: seconds,
  max_execution_timeout_seconds: seconds,
  default_node_timeout: seconds,
  default_node_timeout_seconds: seconds,
  max_iterations: optional(count(1)),
  max_retries: optional(count(0)),
};

/** Python's names, and the JSON types that they stand for. */
export const ARGUMENT_TYPES = {
  str: "string",
  int: "integer",
  float: "number",
  bool: "boolean",
  list: "array",
  dict: "object",
};

const errorHandling = v.strictObject({
  retry_policy: optional(
    v.strictObject({
      max_retries: optional(count(0)),
      backoff: optional(oneOf("exponential")),
      initial_delay: seconds,
    }),
  ),
  on_failure: optional(v.array(oneOf("log_error", "continue_to_next", "abort"))),
});

const argument = v.strictObject({
  name: text,
  type: optional(oneOf("str", "int", "float", "bool", "list", "dict")),
  env_var: optional(text),
  help: optional(text),
  description: optional(text),
  required: optional(flag),
  default: optional(v.unknown()),
  choices: optional(v.array(v.unknown())),
});

export const workflow = v.looseObject({
  name: optional(text),
  description: optional(text),
  metadata: optional(v.looseObject({ arguments: optional(v.array(argument)) })),
  nodes: v.pipe(v.array(node), v.minLength(1, "Add a node"), v.maxLength(1000, "The limit is 1,000 nodes")),
  start_node: optional(text),
  ...execution,
  execution: optional(v.strictObject(execution)),
  schedule: optional(schedule),
  batch_config: setting,
  temporal_context: setting,
  services: setting,
  error_handling: optional(errorHandling),
});

/** One node of a parsed workflow, under the keys of its file. Its `type` says which other keys it has. */
export type WorkflowNode = v.InferOutput<typeof node>;
export type NodeOf<Type> = WorkflowNode extends infer Node
  ? Node extends { type: infer Own }
    ? Type extends Own
      ? Node
      : never
    : never
  : never;

/**
 * A workflow as `parseWorkflows()` read and checked it, under the keys of its file. Each node's `next` also
 * has the links that the order of the nodes implied.
 */
export type WorkflowDefinition = v.InferOutput<typeof workflow> & {
  name: string;
  start_node: string;
  /** The variables that it names and that were not set, each with the node that needs it. */
  unset?: [variable: string, node: string][];
};
