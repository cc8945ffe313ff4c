// Runs the tools that a thread leaves to its client.
import { sleep, untilAborted } from "../async.js";
import { messageOf, type VictorError } from "../errors.js";
import { every } from "../time.js";

/** How often a claim is asked for or renewed. A client that only follows waits as long before its first try. */
const CLAIM_MS = 1500;

/** A tool that runs in the client. The agent has one of the same name, with no `execute`. */
export interface ClientTool {
  name: string;
  /**
   * It returns the call's result. If it throws, the model is told that the call failed. `signal` is aborted once
   * no result is wanted, as after a stop.
   */
  execute(args: never, ctx: { thread: string; signal: AbortSignal }): unknown;
}

export interface Call {
  thread: string;
  args: unknown;
  /** Whether this client began the turn. */
  isOwn: boolean;
  signal: AbortSignal;
  claim(): Promise<boolean>;
  answer(result: unknown): Promise<unknown>;
}

/** Of all the clients that have the tool, only the one with the claim runs it. */
export async function runCall(tool: ClientTool, call: Call): Promise<void> {
  const { thread, args, isOwn, signal } = call;
  const claim = () => call.claim().catch((error: VictorError) => !error.retryable && Promise.reject(error));
  if (!isOwn) await sleep(CLAIM_MS, signal);
  while (!(await claim())) await sleep(CLAIM_MS, signal);
  const stopRenewing = every(CLAIM_MS, () => claim().catch(() => {}));
  const failed = (error: unknown) => ({ toolError: messageOf(error) });
  try {
    signal.throwIfAborted();
    const execute = async () => asJson(await tool.execute(args as never, { thread, signal }));
    const result = await untilAborted(execute().catch(failed), signal);
    signal.throwIfAborted();
    await call
      .answer(result)
      .catch((error: VictorError) =>
        error.code === "body_too_large" ? call.answer(failed(error)) : Promise.reject(error),
      );
  } finally {
    stopRenewing();
  }
}

/** JSON alone would drop what is in a map or a set, and refuse a big integer. */
function asJson(result: unknown): unknown {
  const ordinary = (_: string, value: unknown) => {
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    return typeof value === "bigint" ? `${value}` : value;
  };
  return JSON.parse(JSON.stringify(result, ordinary) ?? "null");
}
