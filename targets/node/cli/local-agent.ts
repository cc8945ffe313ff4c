import type { AgentOptions } from "../../../src/core/agent/agent.js";
import { fitContext } from "../../../src/core/context/fit-context.js";
import { policy } from "../../../src/core/policy/policy.js";
import { airgap } from "../../../src/core/policy/rules/tools.js";
import type { Files } from "../../../src/core/ports/files.js";
import type { Model } from "../../../src/core/ports/model.js";
import { smallModelHarness } from "../../../src/tools/index.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { configuredTools } from "./mcp-servers.js";
import type { Opened } from "./open-choice.js";
import { EMBEDDED, PROVIDERS } from "./providers.js";
import { systemPrompt } from "./system-prompt.js";
import { openToolbox, type Toolbox } from "./toolbox.js";

/** With more to choose from, a small model chooses worse, and has less of its window left. */
const FOR_SMALL_MODELS = ["read_file", "list_files", "search", "write_file", "edit_file", "shell"];

export type LocalAgent = Omit<AgentOptions, "model"> & Pick<Toolbox, "sandbox" | "preset"> & { files: Files };

/** All but the model and store of the agent that the flags describe. */
export async function localAgent(flags: Flags): Promise<LocalAgent> {
  const steps = flags["max-steps"];
  if (steps !== undefined && !/^[1-9]\d*$/.test(steps))
    throw usageError(`--max-steps must be a whole number above 0, not "${steps}".`);

  const { preset, options, tools, sandbox } = await openToolbox(flags);
  return {
    tools: [...tools, ...(await configuredTools(flags, preset))],
    sandbox,
    preset,
    files: options.files,
    system: () => systemPrompt(options.files),
    use: [fitContext(), ...(preset === "airgapped" ? [policy([airgap()])] : [])],
    maxSteps: steps === undefined ? undefined : Number(steps),
  };
}

/** Whether the model gets the harness: as the flags say, or else if it is embedded or its name gives at most 3 billion weights. */
function isSmall({ provider, id }: Model, { harness }: Flags): boolean {
  if (harness && !/^(?:on|off)$/i.test(harness))
    throw usageError(`--harness is on or off, not "${harness}".`);
  if (harness) return harness.toLowerCase() === "on";
  const [, count, unit] = /(?<![\da-z.])(\d+(?:\.\d+)?)([bm])(?![a-z])/i.exec(id) ?? [];
  return (
    provider === EMBEDDED ||
    (!!PROVIDERS[provider]?.local && Number(count) <= (unit?.toLowerCase() === "m" ? 3000 : 3))
  );
}

/** The options of the whole agent, now that its model is known. Tools that the user asked for by name all stay. */
export function assemble(
  { preset, files, sandbox, use = [], tools = [], ...options }: LocalAgent,
  { use: limits = [], ...opened }: Opened,
  flags: Flags,
): AgentOptions {
  const needsHelp = isSmall(opened.model, flags);
  const keepsAll = !needsHelp || preset === "full" || flags.mcp;
  return {
    ...options,
    ...opened,
    tools: keepsAll ? tools : tools.filter(({ name }) => FOR_SMALL_MODELS.includes(name)),
    use: [...use, ...(needsHelp ? smallModelHarness({ files }) : []), ...limits],
  };
}
