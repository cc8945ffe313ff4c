// The settings that a client chooses for a run or a thread, and the agent that they stand for.
import type { Agent } from "../../core/agent/agent.js";
import { changeDetails, readDetails } from "../../core/agent/stored/details.js";
import type { ThreadSettings } from "../../core/agent/stored/link.js";
import { invalidArgument } from "../../core/errors.js";
import { getOwn } from "../../core/json.js";
import type { Offered, Runnable } from "../catalog.js";
import type { Host } from "./host.js";

/** An agent that stands in for the thread's own in one run, and the settings that chose it, if any. */
export interface Variant {
  agent?: Agent<never, never>;
  settings?: ThreadSettings;
}

export const runnableOf = ({ kind, runnable }: Offered, { agent }: Variant): Runnable =>
  (kind === "agents" && agent) || runnable;

export async function checkSettings({ settings }: Host, chosen: ThreadSettings): Promise<void> {
  const choices = (await settings?.choices()) ?? {};
  for (const [name, value] of Object.entries(chosen))
    if (!getOwn(choices, name)?.includes(value))
      throw invalidArgument(`At "settings.${name}": "${value}" is not among the choices of GET /settings.`);
}

/**
 * A run that goes on from a pause or a crash has only `before`, the settings that it ran with. Any other has the
 * thread's own, and over them those that were `given`.
 */
export async function variantOf(
  host: Host,
  thread: string,
  wanted: { before: ThreadSettings | undefined } | { given: ThreadSettings | undefined },
): Promise<Variant> {
  const kept = host.settings && (await readDetails(host.catalog.store, thread)).settings;
  if (kept) host.settings?.onChosen?.(thread, kept);
  const settings =
    "before" in wanted ? wanted.before : (kept || wanted.given) && { ...kept, ...wanted.given };
  if (!settings) return {};
  await checkSettings(host, settings);
  const agent = await host.settings?.agentFor(settings);
  return agent ? { agent, settings } : {};
}

export async function keepSettings(host: Host, thread: string, chosen: ThreadSettings): Promise<void> {
  let settings = chosen;
  await changeDetails(host.catalog.store, thread, (old) => {
    settings = { ...old.settings, ...chosen };
    return { ...old, settings };
  });
  host.settings?.onChosen?.(thread, settings);
}
