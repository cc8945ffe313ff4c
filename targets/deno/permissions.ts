import { VictorError } from "../../src/core/errors.js";

/**
 * Returns a handler that throws `permission_denied` if one of Deno's refusals lies behind an error, and
 * otherwise the error itself. Deno names one flag at a time, so `advice` should name them all.
 */
export function explainRefusal(advice: string): (error: unknown) => never {
  return (error) => {
    for (let cause = error; cause instanceof Error; cause = cause.cause) {
      if (cause.name === "NotCapable") throw permissionDenied(`${cause.message}. ${advice}`, cause);
    }
    throw error;
  };
}

export function permissionDenied(message: string, cause?: Error): VictorError {
  return new VictorError("permission_denied", message, { cause });
}
