import type { Progress } from "./events.js";
import type { Scope } from "./scope.js";

/** A server's error may quote the whole request. */
const MAX_MESSAGE_CHARS = 1000;

/** The data of `retry`. `model` is absent where a node is tried again. */
export type RetryData = Omit<Extract<Progress, { type: "retry" }>, "type"> & { model?: string };

/** Stores that a try has failed and another follows, and tells the stream. */
export function noteRetry(scope: Scope, { model, ...retry }: RetryData): void {
  const { message } = retry;
  const stored =
    message.length > MAX_MESSAGE_CHARS ? `${message.slice(0, MAX_MESSAGE_CHARS)} [cut]` : message;
  scope.write("retry", { ...retry, message: stored, model });
  scope.emit({ type: "retry", ...retry });
}
