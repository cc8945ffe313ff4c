// Runs the tools that a thread leaves to its client.
import { sleep } from "../async.js";
import { messageOf } from "../errors.js";
import type { Interrupt } from "../journal/turns.js";

/** A tab that only follows leaves this much time to the one that sent the message, and to news of its answer. */
const COURTESY_MS = 300;

/** A tool that runs in the client. The agent has one of the same name, with no `execute`. */
export interface ClientTool {
  name: string;
  /** It returns the call's result. If it throws, the model is told that the call failed. */
  execute(args: never, ctx: { thread: string; signal: AbortSignal }): unknown;
}

export interface Call {
  thread: string;
  interrupt: Interrupt & { kind: "tool" };
  /** Whether this client began the run that made the call. */
  isOwn: boolean;
  /** Aborted when the thread is closed. */
  signal: AbortSignal;
  isOpen(): Promise<boolean>;
  answer(result: unknown): Promise<unknown>;
}

/** The tabs of one browser take turns, so only one runs the call. If that tab is closed, the next takes over. */
export async function runCall(tool: ClientTool, call: Call): Promise<void> {
  const { thread, interrupt, isOwn, signal } = call;
  const giveWay = () => (isOwn ? undefined : sleep(COURTESY_MS, signal));
  async function work() {
    await giveWay();
    if (!(await call.isOpen()) || signal.aborted) return;
    const result = await (async () =>
      tool.execute(interrupt.value.args as never, { thread, signal }))().catch((error) => ({
      toolError: messageOf(error),
    }));
    if ((await call.isOpen()) && !signal.aborted) await call.answer(result ?? null);
  }
  await giveWay();
  await (globalThis.navigator?.locks?.request(`victor ${thread} ${interrupt.id}`, { signal }, work) ??
    work());
}
