import { checkCounts } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { ShellOptions } from "../../core/ports/shell.js";

export interface CommandOptions extends ShellOptions {
  /** Set by the git tools, which leave out what is hidden by themselves. A sandbox then leaves git's folder whole. */
  needsHistory?: boolean;
}

/** For the `run` of our shells. */
export function checkShellOptions(options: CommandOptions): void {
  const bounds = ["timeoutMs", "maxOutputChars", "signal", "limits", "needsHistory"] as const;
  checkOptions("shell.run()", options, ["cwd", "stdin", "env", "onOutput", ...bounds]);
  checkCounts(1, { timeoutMs: options.timeoutMs, maxOutputChars: options.maxOutputChars });
}
