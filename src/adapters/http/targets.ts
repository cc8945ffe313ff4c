// What each thread is run with, so that a later request finds the same agent, workflow, team or tool.

import { ulid } from "ulid";
import type { Store } from "../../core/ports/store.js";
import { threadNamespace } from "../../core/records/copies.js";
import { removeRecords } from "../../core/records/pages.js";
import type { Kind, Offered } from "../catalog.js";

/** Among the thread's own records, so that it is deleted with the thread. */
const KEY = "target";
/** Format 1 kept them here by thread, and none for the default agent or for a call over MCP. */
const FORMAT_1 = "victor.server.targets";
const MCP_THREAD = /^mcp-(agents|workflows|teams|tools)-([\w.!~*'()%-]+)-[0-9A-Z]{26}$/;

type Target = [kind?: Kind, name?: string];

export const newMcpThread = ({ kind, name }: Offered) => `mcp-${kind}-${encodeURIComponent(name)}-${ulid()}`;

export const isMcpThread = (id: string) => MCP_THREAD.test(id);

/** `id` is the thread as its owner names it. An empty target stands for the default agent. */
export async function readTarget({ records }: Store, thread: string, id: string): Promise<Target> {
  const stored = (await records.get(threadNamespace(thread), KEY)) ?? (await records.get(FORMAT_1, thread));
  const [, kind, name] = MCP_THREAD.exec(id) ?? [];
  return (stored ?? (name ? [kind, new URLSearchParams(`name=${name}`).get("name")] : [])) as Target;
}

/** With no `target`, it removes the record. */
export function writeTarget({ records }: Store, thread: string, target?: Target): Promise<void> {
  return records.write(threadNamespace(thread), [[KEY, target as string[] | undefined]]);
}

export function removeOldTargets({ records }: Store, threads: readonly string[]): Promise<void> {
  return removeRecords(records, FORMAT_1, threads);
}
