import { messageOf, VictorError } from "../../../src/core/errors.js";
import { getOwn } from "../../../src/core/json.js";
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

/** The library's messages name its functions and options. */
const ADVICE: Readonly<Record<string, string>> = {
  held_elsewhere:
    "There: victor sessions hand-over THREAD DEVICE. Here: victor sessions resume THREAD --takeover.",
  wrong_key: "victor reads the passphrase from VICTOR_PASSPHRASE.",
};

export function usageError(message: string): VictorError {
  return new VictorError("usage", message);
}

/** Tells the user what went wrong, and returns the exit code for it. */
export function report(error: unknown): number {
  const stopped = stopCode();
  if (stopped) return stopped;
  const code = error instanceof VictorError ? error.code : undefined;
  note(`victor: ${messageOf(error)}${code && code !== "usage" ? ` (${code})` : ""}`, "red");
  const advice = getOwn(ADVICE, code ?? "");
  if (advice && !messageOf(error).includes("VICTOR_")) note(advice);
  return BAD_INPUT.includes(code ?? "") ? EXIT.usage : EXIT.failed;
}
