// Sync and backup must find every namespace. A store that cannot list them is told of each as it is first used.
import type { Records } from "../ports/store.js";
import { pagesOf } from "./pages.js";

export const NAMESPACES = "victor.namespaces";
/** Those that a store has unless a program chose other names. */
const USUAL = ["files:default", "victor.index:default", "state:global:"];

/** Call it before the first write to a namespace whose name a program chose. */
export async function noteNamespace(records: Records, namespace: string): Promise<void> {
  if (records.namespaces || USUAL.includes(namespace) || (await records.get(NAMESPACES, namespace))) return;
  await records.write(NAMESPACES, [[namespace, true]]);
}

/** The namespaces of files, indexes and shared state, and all others if the store can list them. */
export async function namespacesOf(records: Records): Promise<string[]> {
  if (records.namespaces) return records.namespaces();
  const found = [NAMESPACES, ...USUAL];
  for await (const page of pagesOf(records, NAMESPACES)) found.push(...page.map(([name]) => name));
  return found;
}
