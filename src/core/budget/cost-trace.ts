import { readEntries } from "../journal/lease.js";
import { threadNotFound } from "../journal/root-run.js";
import { turnsOf } from "../journal/turns.js";
import { sumUsage, type Usage } from "../ports/model.js";
import type { Store } from "../ports/store.js";

export interface CallCost {
  /** The `provider:id` that answered, also behind a wrapper. */
  model: string;
  /** Where in the thread it was asked: "" for its own agent, or the path of a subagent or node. */
  path: string;
  usage: Usage;
  /** From the start of the step, with any retries. For a reply that is only calls, until it is whole. */
  firstTokenMs: number;
  durationMs: number;
}

export interface TurnCost {
  usage: Usage;
  calls: CallCost[];
}

/** What each turn of an agent's or a graph's thread used, call by call. */
export async function costTrace(store: Store, thread: string): Promise<TurnCost[]> {
  const entries = await readEntries(store, thread);
  if (!entries.length) throw threadNotFound(thread);
  return turnsOf({ path: "", entries }).map(({ from, to }) => {
    const calls = entries.slice(from, to).flatMap(({ type, scope, data }) => {
      const { model, usage, firstTokenMs, durationMs } = data as unknown as CallCost;
      return type === "agent.reply" ? { model, path: scope, usage, firstTokenMs, durationMs } : [];
    });
    return { usage: sumUsage(calls.map(({ usage }) => usage)), calls };
  });
}
