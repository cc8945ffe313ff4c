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

/** What the host gives a vertical to work with. */
export interface Kit extends ToolboxOptions {
  model: Model;
  embedder?: Embedder;
  store?: Store;
  /** The host's own, such as a budget. It comes after the vertical's. */
  use?: readonly Middleware[];
  skills?: readonly Skill[];
}

/** A bundle for one kind of work. It is plain data, so spread one to change it. */
export interface Vertical {
  name: string;
  description: string;
  prompt: string;
  /** Built-in tools, by name. One that the kit cannot make is left out. */
  tools?: readonly string[];
  ownTools?(kit: Kit): Tool[];
  /** The usual order of the work, which the prompt lists. */
  stages?: readonly { name: string; goal: string }[];
  policy?: readonly Rule[];
  /** YAML. */
  workflows?: string;
  handlers?(kit: Kit): Record<string, Handler>;
  /** YAML, by name. */
  teams?: Readonly<Record<string, string>>;
  skills?: readonly Skill[];
  /** For `victor eval`. Each may have `files`, by path, which make up its workspace. */
  cases?: readonly Case[];
}

const PARTS = ["name", "description", "prompt", "tools", "ownTools", "stages", "policy", "skills"] as const;
const WORK = ["workflows", "handlers", "teams", "cases"] as const;

/** The options of a vertical's agent, but for its model and store. */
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

export interface OpenVertical {
  agent: Agent;
  /** Throws `missing_binding` if the kit lacks a tool that it needs. */
  workflow(name: string): ReturnType<typeof compileWorkflow>;
  team(name: string): Team;
}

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
