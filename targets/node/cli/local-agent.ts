import type { AgentOptions } from "../../../src/core/agent/agent.js";
import type { Middleware } from "../../../src/core/agent/middleware.js";
import { effectsOf, type Tool } from "../../../src/core/agent/tool.js";
import { fitContext } from "../../../src/core/context/fit-context.js";
import { policy } from "../../../src/core/policy/policy.js";
import { airgap } from "../../../src/core/policy/rules/tools.js";
import type { Model } from "../../../src/core/ports/model.js";
import type { Store } from "../../../src/core/ports/store.js";
import type { Handler } from "../../../src/core/workflows/index.js";
import { billionsIn, isCapable } from "../../../src/tools/harness/capable.js";
import { smallModelHarness } from "../../../src/tools/index.js";
import { type Skill, skills } from "../../../src/verticals/skills.js";
import { harnessOf, type Kit, type Vertical } from "../../../src/verticals/vertical.js";
import { planning } from "./approval-modes.js";
import { chooseEmbedder, wantsEmbedder } from "./choose-embedder.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { configuredTools } from "./mcp-servers.js";
import type { Opened } from "./open-choice.js";
import { plugins } from "./plugins.js";
import { EMBEDDED, PROVIDERS } from "./providers.js";
import { systemPrompt } from "./system-prompt.js";
import { openToolbox, type Toolbox } from "./toolbox.js";
import { localSkills, verticalNamed } from "./verticals.js";

/** With more to choose from, a small model chooses worse, and has less of its window left. */
export const FOR_SMALL_MODELS = [
  "read_file",
  "list_files",
  "search",
  "write_file",
  "edit_file",
  "move_file",
  "shell",
  "run_tests",
];

/** All that the flags say of an agent, before its model is known. */
export interface LocalAgent extends Toolbox {
  flags: Flags;
  vertical?: Vertical;
  mcpTools: Tool[];
  skills: Skill[];
}

export async function localAgent(flags: Flags): Promise<LocalAgent> {
  const steps = flags["max-steps"];
  if (steps !== undefined && !/^[1-9]\d*$/.test(steps))
    throw usageError(`--max-steps must be a whole number above 0, not "${steps}".`);
  const vertical = flags.vertical ? await verticalNamed(flags.vertical) : undefined;
  const toolbox = await openToolbox(flags);
  return {
    ...toolbox,
    flags,
    vertical,
    mcpTools: await configuredTools(flags, toolbox.preset),
    skills: await localSkills(flags.folder),
  };
}

/** Whether the model gets the harness: as the flags say, or else if it is embedded and small, or its name gives at most 3 billion weights. */
export function isSmall(model: Model, { harness }: Flags): boolean {
  if (harness && !/^(?:on|off)$/i.test(harness))
    throw usageError(`--harness is on or off, not "${harness}".`);
  if (harness) return harness.toLowerCase() === "on";
  if (model.provider === EMBEDDED) return !isCapable(model);
  return !!PROVIDERS[model.provider]?.local && (billionsIn(model.id) ?? Number.NaN) <= 3;
}

/** The options of the whole agent, and the handlers that come with it. A workflow or a team names its tools, so it sets `keepsAll`. */
export function assemble(
  local: LocalAgent,
  { use: limits = [], ...opened }: Opened,
  store: Store | undefined,
  keepsAll = false,
): { options: AgentOptions; handlers: Record<string, Handler> } {
  const { flags, preset, options, vertical } = local;
  const isAirgapped = preset === "airgapped";
  const needsHelp = !keepsAll && !vertical && isSmall(opened.model, flags);
  const use: Middleware[] = [
    fitContext(),
    ...(isAirgapped ? [policy([airgap()])] : []),
    ...(flags.plan ? planning() : needsHelp ? smallModelHarness({ ...options, always: true }) : []),
    ...plugins.flatMap(({ middleware = [] }) => middleware),
    ...limits,
  ];
  // A vertical names its own tools, and must get no shell that the preset would withhold.
  const shell = preset === "minimal" || (isAirgapped && !options.shell?.offline) ? undefined : options.shell;
  const kit: Kit = {
    ...options,
    shell,
    model: opened.model,
    embedder: wantsEmbedder(flags) ? chooseEmbedder(flags) : undefined,
    store,
    use,
    skills: local.skills,
  };

  const few =
    needsHelp && preset !== "full"
      ? local.tools.filter(({ name }) => FOR_SMALL_MODELS.includes(name))
      : local.tools;
  const own = vertical
    ? harnessOf(vertical, kit)
    : {
        tools: few,
        use: [...(local.skills.length ? [skills(local.skills)] : []), ...use],
        system: undefined,
      };
  const added = preset === "minimal" ? [] : plugins.flatMap((plugin) => plugin.tools?.(kit) ?? []);
  const tools = [...(own.tools ?? []), ...added, ...local.mcpTools];
  return {
    options: {
      ...opened,
      store,
      system: (_, earlier) => systemPrompt(options.files, own.system, earlier),
      tools: isAirgapped ? tools.filter((tool) => !effectsOf(tool).includes("network")) : tools,
      use: own.use,
      maxSteps: flags["max-steps"] ? Number(flags["max-steps"]) : undefined,
    },
    handlers: Object.assign(
      {},
      ...plugins.map(({ handlers }) => handlers),
      vertical?.handlers?.({ ...kit, use: own.use }),
    ),
  };
}
