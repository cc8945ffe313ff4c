import { backoff, sleep, untilAborted, withAbort } from "../async.js";
import { asVictorError, VictorError } from "../errors.js";
import { noteRetry } from "../journal/retry.js";
import { Halt, Pause, type Scope } from "../journal/scope.js";
import { after } from "../time.js";
import type { NodeOptions } from "./definition.js";

const worthRetrying = (error: unknown) => !(error instanceof VictorError) || error.retryable;

/**
 * Visits a node until a try succeeds. `enter` gives each try the same place in the journal, so the steps
 * and child runs that an earlier try finished are not repeated.
 */
export async function withAttempts<T>(
  node: string,
  { retries = 0, retryDelayMs = 200, retryOn = worthRetrying, timeoutMs }: NodeOptions,
  outer: Scope,
  enter: (signal: AbortSignal) => Scope,
  body: (scope: Scope) => Promise<T>,
): Promise<T> {
  const timed = async (controller: AbortController) => {
    const scope = enter(controller.signal);
    const expiry = new AbortController();
    const cancel = after(timeoutMs as number, () => {
      const error = new VictorError("timeout", `Node "${node}" took over ${timeoutMs} ms.`, {
        retryable: true,
      });
      scope.close();
      controller.abort(error);
      expiry.abort(error);
    });
    try {
      return await untilAborted(scope.visit(body), expiry.signal);
    } finally {
      cancel();
      expiry.signal.throwIfAborted(); // what the node made of its abort is beside the point
    }
  };

  for (let attempt = 1; ; attempt++) {
    try {
      return await (timeoutMs ? withAbort([outer.signal], timed) : enter(outer.signal).visit(body));
    } catch (error) {
      if (outer.signal.aborted || error instanceof Pause || error instanceof Halt) throw error;
      const failure = asVictorError(error, "node_failed", `Node "${node}"`);
      if (attempt > retries || !retryOn(error)) throw failure;
      const delayMs = backoff(attempt, retryDelayMs);
      noteRetry(outer, { attempt, delayMs, code: failure.code, message: failure.message });
      await sleep(delayMs, outer.signal);
    }
  }
}
