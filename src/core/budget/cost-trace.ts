import { readEntries } from "../journal/lease.js";
import { threadNotFound } from "../journal/root-run.js";
import { turnsOf } from "../journal/turns.js";
import { sumUsage, type Usage } from "../ports/model.js";
import type { Store } from "../ports/store.js";

/** The tokens, cost and time of one model call, as `costTrace()` reports them. */
export interface CallCost {
  /** The `provider:id` that answered, also behind a wrapper. */
  model: string;
  /** Who made the call: "" for the thread's own agent, or else the path of a subagent or node. */
  path: string;
  usage: Usage;
  /**
   * The milliseconds until the first token, including any retries. For a reply that has only tool calls, it
   * is the time until the reply is whole.
   */
  firstTokenMs: number;
  /** The milliseconds until the reply was whole. */
  durationMs: number;
}

/** What one turn of a thread used: the total, and each model call in order. */
export interface TurnCost {
  usage: Usage;
  calls: CallCost[];
}

/** Reads from the store what each turn of an agent's or a graph's thread used, model call by model call. */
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
