import type { Case } from "../core/evaluation/index.js";
import { compileTeam, parseTeam, type Team } from "../core/teams/index.js";
import { compileWorkflow, type Handler, parseWorkflows } from "../core/workflows/index.js";
import {
  Agent,
  type AgentOptions,
  type Embedder,
  type Middleware,
  type Model,
  policy,
  type Rule,
  type Store,
  type Tool,
  VictorError,
} from "../index.js";
import { checkOptions, checkToolOptions, presets, type ToolboxOptions } from "../tools/index.js";
import { notingWrites } from "./shared/written.js";
import { type Skill, skills } from "./skills.js";

/** What you give a vertical to work with: a model, and the options of the built-in tools, such as `files`. */
export interface Kit extends ToolboxOptions {
  model: Model;
  /** For the verticals that search or classify by meaning. */
  embedder?: Embedder;
  /** Where threads and indexes are saved. The default keeps them in memory. */
  store?: Store;
  /** Middleware of your own, such as a budget. It comes after the vertical's. */
  use?: readonly Middleware[];
  /** More skills, besides the vertical's own. */
  skills?: readonly Skill[];
}

/**
 * A ready-made agent for one kind of work, such as coding: its prompt, tools, rules and workflows. Run it
 * with `openVertical()`. It is plain data, so spread one to change it.
 */
export interface Vertical {
  name: string;
  description: string;
  /** The system prompt of its agent. */
  prompt: string;
  /** Built-in tools, by name. One that the kit cannot make is left out. */
  tools?: readonly string[];
  /** Makes the tools that only this vertical has. */
  ownTools?(kit: Kit): Tool[];
  /** The usual order of the work, which the prompt lists. */
  stages?: readonly { name: string; goal: string }[];
  /** The rules of its agent's policy. */
  policy?: readonly Rule[];
  /** Its workflows, as the text of one YAML file. */
  workflows?: string;
  /** Makes the functions for the `compute` nodes of its workflows. */
  handlers?(kit: Kit): Record<string, Handler>;
  /** Its teams by name, each as the text of a YAML file. */
  teams?: Readonly<Record<string, string>>;
  skills?: readonly Skill[];
  /** For `victor eval`. Each may have `files`, by path, which make up its workspace. */
  cases?: readonly Case[];
}

const PARTS = ["name", "description", "prompt", "tools", "ownTools", "stages", "policy", "skills"] as const;
const WORK = ["workflows", "handlers", "teams", "cases"] as const;

/**
 * Returns the system prompt, tools and middleware of a vertical's agent, for `evaluate()` or for an `Agent`
 * that you make yourself.
 */
export function harnessOf(
  vertical: Vertical,
  kit: Kit,
): Pick<AgentOptions, "tools" | "use"> & { system: string } {
  checkOptions(`Vertical "${vertical?.name}"`, vertical, [...PARTS, ...WORK]);
  checkToolOptions("A kit", kit);
  const { prompt, tools: names = [], stages = [], policy: rules = [] } = vertical;
  const tools = [
    ...presets
      .full(kit)
      .filter(({ name }) => names.includes(name))
      .map(notingWrites),
    ...(vertical.ownTools?.(kit) ?? []),
  ];
  const known = [...(vertical.skills ?? []), ...(kit.skills ?? [])];
  const order = stages.map(({ name, goal }, index) => `${index + 1}. ${name}: ${goal}`);
  return {
    system: [prompt, order.join("\n")].filter(Boolean).join("\n\n"),
    tools,
    use: [
      ...(known.length ? [skills(known)] : []),
      ...(rules.length ? [policy(rules)] : []),
      ...(kit.use ?? []),
    ],
  };
}

/** What `openVertical()` returns: a vertical's agent, workflows and teams, ready to run. */
export interface OpenVertical {
  agent: Agent;
  /**
   * Compiles one of its workflows. It throws `missing_binding` if the kit lacks a tool that the workflow
   * needs.
   */
  workflow(name: string): ReturnType<typeof compileWorkflow>;
  /** Builds one of its teams. */
  team(name: string): Team;
}

/** Makes a vertical ready to run, with the model, files and store of your kit. */
export function openVertical(vertical: Vertical, kit: Kit): OpenVertical {
  const harness = harnessOf(vertical, kit);
  const agent = new Agent({ ...harness, model: kit.model, store: kit.store });
  const named = <T>(all: Readonly<Record<string, T>>, name: string, kind: string): T => {
    if (Object.hasOwn(all, name)) return all[name] as T;
    throw new VictorError(
      "not_found",
      `${vertical.name} has no ${kind} "${name}". It has: ${Object.keys(all).join(", ") || "none"}.`,
    );
  };
  return {
    agent,
    workflow(name) {
      const definition = named(
        vertical.workflows ? parseWorkflows(vertical.workflows) : {},
        name,
        "workflow",
      );
      return compileWorkflow(definition, {
        agent,
        handlers: vertical.handlers?.({ ...kit, use: harness.use }),
      });
    },
    team: (name) => compileTeam(parseTeam(named(vertical.teams ?? {}, name, "team")), { agent }),
  };
}
