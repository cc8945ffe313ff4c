import { isLoopback } from "../../../src/adapters/providers/http/endpoint.js";
import { ollamaServer } from "../../../src/adapters/providers/local/ollama.js";
import { asker, isRelayed, rootsOf } from "../../../src/adapters/providers/local/server.js";
import type { ConnectionOptions } from "../../../src/adapters/providers/options.js";
import { nameOf } from "../../../src/core/agent/attempt.js";
import { VictorError } from "../../../src/core/errors.js";
import type { Model } from "../../../src/core/ports/model.js";
import type { Flags } from "./flags.js";

/** Set once the process is airgapped. */
let listed: readonly string[] | undefined;

export function allowedHosts(flags: Flags): string[] {
  return flags["allow-host"]?.toLowerCase().match(/[^\s,]+/g) ?? [];
}

/** Whether `--allow-host` vouches for this server of an airgapped run. */
export function isListed(address: string | undefined): boolean {
  const url = address && URL.canParse(address) ? new URL(address) : undefined;
  return !!url && !!listed?.some((host) => host === url.hostname || host === url.host);
}

/**
 * For the rest of this process, nothing is downloaded and `fetch` reaches only loopback and the listed hosts.
 * That also covers what comes before any policy, such as the search for a server.
 */
export function enterAirgap(flags: Flags): void {
  if (listed) return;
  listed = allowedHosts(flags);
  process.env.VICTOR_OFFLINE = "1";
  const send = globalThis.fetch;
  globalThis.fetch = async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    checkHost(url.href);
    return send(input, { ...init, redirect: "manual" });
  };
}

/** Throws if the process is airgapped and may not reach this address. */
export function checkHost(address: string | undefined): void {
  if (!listed || !address || !URL.canParse(address)) return;
  const url = new URL(address);
  if (!url.host || isLoopback(url) || isListed(address)) return;
  const advice = `If it is inside your network, add --allow-host ${url.hostname}.`;
  throw new VictorError("offline", `An airgapped run does not reach ${url.host}. ${advice}`);
}

export function checkLocal(model: Model): void {
  if (!listed || model.local) return;
  const advice = "Use an embedded model, or a server on loopback or on a host that --allow-host lists.";
  throw new VictorError("offline", `An airgapped run does not use ${nameOf(model)}. ${advice}`);
}

/** Ollama can pass a request on to its cloud, from a process that the airgap does not bind. */
export async function checkNotRelayed(id: string, options: ConnectionOptions): Promise<void> {
  if (!listed) return;
  const [root = ""] = rootsOf(ollamaServer, options.baseURL);
  if (isRelayed(id) || (await ollamaServer.relays?.(asker(ollamaServer, root, options, undefined), id)))
    throw new VictorError("offline", `An airgapped run does not use ollama:${id}, which runs in a cloud.`);
}
