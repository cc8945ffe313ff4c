// The module that `--agent` names, which exports a project's own agent.
import { OFFER_OPTIONS, type Offer } from "../../../src/adapters/catalog.js";
import type { Agent } from "../../../src/core/agent/agent.js";
import { pick } from "../../../src/core/options.js";
import type { Model } from "../../../src/core/ports/model.js";
import { usageError } from "./exit.js";
import { importModule } from "./workflow/load.js";

/** In place of a module, this names the agent of `victor run`. */
export const BUILT_IN = "victor";

export interface OwnAgent extends Offer {
  models?: readonly Model[];
  /** What its runs get as `ctx.context`. */
  context?: unknown;
}

const isAgent = (value: unknown): value is Agent<never, never> =>
  !!(value as Agent | undefined)?.options?.model;

export async function loadOwnAgent(file: string): Promise<OwnAgent> {
  const { default: first, ...named } = await importModule("--agent", file);
  const own: OwnAgent = pick({ ...(isAgent(first) ? { agent: first } : first), ...named }, [
    ...OFFER_OPTIONS.filter((name) => name !== "tools" && name !== "use"),
    "models",
    "context",
  ]);
  const agents = [...(own.agent ? [own.agent] : []), ...Object.values(own.agents ?? {})];
  if (agents.every(isAgent) && (agents.length || own.workflows || own.teams)) return own;
  throw usageError(`--agent "${file}" must export an agent, as in: export const agent = new Agent({ … }).`);
}
