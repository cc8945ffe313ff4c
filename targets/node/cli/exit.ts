import { messageOf, VictorError } from "../../../src/core/errors.js";
import { stopCode } from "./signals.js";
import { note } from "./terminal.js";

export const EXIT = { done: 0, failed: 1, usage: 2, paused: 3, stopped: 4, regressed: 5 } as const;

const BAD_INPUT = [
  "usage",
  "invalid_argument",
  "invalid_workflow",
  "invalid_team",
  "invalid_cases",
  "missing_binding",
];

export function usageError(message: string): VictorError {
  return new VictorError("usage", message);
}

/** Tells the user what went wrong, and returns the exit code for it. */
export function report(error: unknown): number {
  const stopped = stopCode();
  if (stopped) return stopped;
  const code = error instanceof VictorError ? error.code : undefined;
  note(`victor: ${messageOf(error)}${code && code !== "usage" ? ` (${code})` : ""}`, "red");
  return BAD_INPUT.includes(code ?? "") ? EXIT.usage : EXIT.failed;
}
